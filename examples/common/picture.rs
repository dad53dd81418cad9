//! Writes a PNG.

use std::error::Error;
use std::fs::File;
use std::path::Path;

pub fn save(path: &Path, [height, width]: [usize; 2], pixels: &[[u8; 3]]) -> Result<(), Box<dyn Error>> {
    let file = File::create(path).map_err(|cause| format!("cannot create {}: {cause}", path.display()))?;
    let mut encoder = png::Encoder::new(file, width.try_into()?, height.try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    println!("wrote {}", path.display());
    Ok(())
}
