//! Lays types out in device memory, and reads encoded values.

use super::facts::{Field, Kind, Layout, Nominal, Type};
use crate::primitive::{Prim, read_bits};

/// Where the host keeps the fields of a struct or tuple.
pub struct HostLayout<'a> {
    /// The size of the whole.
    pub size: usize,
    /// One offset a field.
    pub offsets: &'a [usize],
}

impl Layout {
    /// A primitive.
    pub fn scalar(prim: Prim) -> Self {
        let host_differs = prim.is_size() && size_of::<usize>() != 8;
        Self {
            kind: Kind::Scalar(prim),
            size: prim.bytes(),
            align: prim.bytes().min(8),
            tagged: false,
            has_size: prim.is_size(),
            pod: !matches!(prim, Prim::Bool | Prim::Char) && !host_differs,
        }
    }

    /// An array. A size past `u32::MAX` saturates, and is refused where the type is used.
    pub fn array(element: Type, len: usize) -> Self {
        let size = u32::try_from((element.size as usize).saturating_mul(len)).unwrap_or(u32::MAX);
        Self { kind: Kind::Array(element, len), size, ..*element }
    }

    /// A struct or tuple. It keeps the host's layout where that lets it move by `memcpy`.
    pub fn record(nominal: Option<Nominal>, types: &[Type], host: Option<HostLayout<'_>>) -> Self {
        let (mut fields, end) = pack(types, 0);
        let mut layout = Self::around(types, end, 1);
        if let Some(host) = host {
            let aligned = |(ty, offset): (&Type, &usize)| offset.is_multiple_of(ty.align as usize);
            layout.pod = types.iter().all(|ty| ty.pod)
                && host.size == types.iter().map(|ty| ty.size as usize).sum::<usize>()
                && host.size == layout.size as usize
                && types.iter().zip(host.offsets).all(aligned);
            if layout.pod {
                fields.iter_mut().zip(host.offsets).for_each(|(field, &at)| field.offset = at as u32);
            }
        }
        Self { kind: Kind::Record(nominal, fields), ..layout }
    }

    /// An enum. All zero bytes are its first variant.
    pub fn tagged(nominal: Nominal, payloads: &[&[Type]]) -> Self {
        let all = payloads.concat();
        // A wider tag costs nothing where alignment would pad it, and spares sub-word accesses.
        let needed = if payloads.len() <= 256 { 1 } else { 4 };
        let tag = all.iter().map(|ty| ty.align.min(4)).fold(needed, u32::max);
        let (variants, ends): (Vec<_>, Vec<_>) = payloads.iter().map(|types| pack(types, tag)).unzip();
        let layout = Self::around(&all, ends.into_iter().fold(tag, u32::max), tag);
        Self { kind: Kind::Enum { nominal, tag, variants }, tagged: true, ..layout }
    }

    fn around(parts: &[Type], end: u32, align: u32) -> Self {
        let align = parts.iter().map(|ty| ty.align).fold(align, u32::max);
        Self {
            kind: Kind::Record(None, Vec::new()),
            size: end.checked_next_multiple_of(align).unwrap_or(u32::MAX),
            align,
            tagged: parts.iter().any(|ty| ty.tagged),
            has_size: parts.iter().any(|ty| ty.has_size),
            pod: false,
        }
    }

    /// The fields of a record, or of one variant of an enum.
    pub fn fields(&self, variant: usize) -> &[Field] {
        match &self.kind {
            Kind::Record(_, fields) => fields,
            Kind::Enum { variants, .. } => &variants[variant],
            Kind::Scalar(_) | Kind::Array(..) => &[],
        }
    }

    /// An element of an array, as if it were a field.
    pub fn element(&'static self, index: usize) -> Field {
        let ty = if let Kind::Array(element, _) = self.kind { element } else { self };
        Field { offset: index as u32 * ty.size, ty }
    }

    /// The variant that encoded bytes hold. Any tag names some variant.
    pub fn read_tag(&self, bytes: &[u8]) -> usize {
        let Kind::Enum { tag, variants, .. } = &self.kind else { return 0 };
        (read_bits(&bytes[..*tag as usize]) as usize).min(variants.len().saturating_sub(1))
    }

    /// Writes the tag of a variant.
    pub fn write_tag(&self, variant: usize, bytes: &mut [u8]) {
        if let Kind::Enum { tag, .. } = self.kind {
            bytes[..tag as usize].copy_from_slice(&variant.to_le_bytes()[..tag as usize]);
        }
    }

    /// A struct or enum inside an encoded value that runs code when it is dropped.
    pub fn find_drop(&self, bytes: &[u8]) -> Option<Nominal> {
        let part = |ty: Type, offset: usize| ty.find_drop(&bytes[offset..]);
        match self.kind {
            Kind::Record(Some(nominal), _) | Kind::Enum { nominal, .. } if nominal.adt.impls.has_drop => Some(nominal),
            Kind::Array(element, len) => {
                // Without an enum inside, all elements have the same parts.
                let distinct = if element.tagged { len } else { len.min(1) };
                (0..distinct).find_map(|index| part(element, index * element.size as usize))
            }
            _ => self.fields(self.read_tag(bytes)).iter().find_map(|field| part(field.ty, field.offset as usize)),
        }
    }

    /// The greatest magnitude of any `usize` or `isize` in an encoded value. An `isize` that needs
    /// over 32 bits counts as at least 2³².
    pub fn largest_size(&self, bytes: &[u8]) -> u64 {
        let part = |ty: Type, offset: usize| ty.largest_size(&bytes[offset..]);
        match self.kind {
            _ if !self.has_size => None,
            Kind::Scalar(Prim::Isize) => {
                let value = read_bits(&bytes[..8]) as i64;
                Some(value.unsigned_abs().max(if i32::try_from(value).is_ok() { 0 } else { 1 << 32 }))
            }
            Kind::Scalar(_) => Some(read_bits(&bytes[..8])),
            Kind::Array(element, len) => (0..len).map(|i| part(element, i * element.size as usize)).max(),
            _ => self.fields(self.read_tag(bytes)).iter().map(|f| part(f.ty, f.offset as usize)).max(),
        }
        .unwrap_or(0)
    }
}

/// Lays fields out after `start` bytes, most aligned first unless a tag leaves a gap to fill.
fn pack(types: &[Type], start: u32) -> (Vec<Field>, u32) {
    let mut order: Vec<usize> = (0..types.len()).collect();
    order.sort_by_key(|&i| if start == 0 { u32::MAX - types[i].align } else { types[i].align });
    let mut fields: Vec<Field> = types.iter().map(|&ty| Field { offset: 0, ty }).collect();
    let mut end = start;
    for i in order {
        fields[i].offset = end.checked_next_multiple_of(types[i].align).unwrap_or(u32::MAX);
        end = fields[i].offset.saturating_add(types[i].size);
    }
    (fields, end)
}
