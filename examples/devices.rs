//! Lists the devices with their limits and features, and says why any cannot be used.

fn main() {
    for device in ka::DeviceInfo::all() {
        println!("{device}");
    }
    if let Err(why) = ka::Device::select("vulkan") {
        println!("{why}");
    }
}
