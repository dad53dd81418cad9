//! Iterator chains: a source, some adaptors, and perhaps a consumer.

use crate::references::Temporaries::{self, Statement, TooShort};
use crate::state::Generator;
use crate::types::Access::{Mutable, Shared};
use crate::types::Ty::{self, *};
use crate::types::{Stream, keep};

/// An expression that gives a finite iterator. What it uses stays borrowed.
pub struct Chain {
    pub text: String,
    pub stream: Stream,
}

impl Chain {
    fn full(text: String, item: Ty) -> Self {
        Self { text, stream: Stream { item, is_double_ended: true, has_exact_size: true, can_peek: false } }
    }

    fn forward(text: String, item: Ty) -> Self {
        Self { text, stream: Stream { item, is_double_ended: false, has_exact_size: false, can_peek: false } }
    }
}

impl Generator {
    pub fn chain(&mut self, temporaries: Temporaries) -> Chain {
        let mut chain = self.source(temporaries);
        for _ in 0..self.rng.u32(..4).min(self.fuel) {
            chain = self.deeper(|this| this.adapt(&chain, temporaries));
        }
        chain
    }

    /// A chain whose items have this plain type.
    fn chain_of(&mut self, item: Ty, temporaries: Temporaries) -> Chain {
        let chain = self.chain(temporaries);
        self.convert(chain, item)
    }

    fn convert(&mut self, Chain { text, stream }: Chain, item: Ty) -> Chain {
        let text = match stream.item {
            own if own == item => text,
            Ref(Shared, own) if *own == item => format!("{text}.{}()", self.pick(&["copied", "cloned"])),
            own => format!("{text}.map({})", self.closure(&[own], item)),
        };
        Chain { text, stream: Stream { item, ..stream } }
    }

    fn source(&mut self, temporaries: Temporaries) -> Chain {
        self.choose(&[
            (8, &|this| this.iterator_variable()),
            (6, &|this| this.slice_source()),
            (2, &|this| {
                let range = format!("({}u32..{} % 6)", this.rng.u32(..2), this.value(U32));
                Some(Chain::full(range, U32))
            }),
            (1, &|this| Some(Chain::full(format!("(-1i8..={} % 4)", this.value(I8)), I8))),
            (1, &|this| Some(Chain::forward(format!("({} % 9..).take({})", this.value(U32), this.size_below(5)), U32))),
            (1, &|this| Some(Chain::forward(format!("Stutter::new({})", this.value(U32)), U32))),
            (2, &|this| {
                let item = this.element_type();
                let ty = this.pick(&[item.maybe(), Array(keep(item), 2), Array(keep(item), 3)]);
                Some(Chain::full(format!("{}.into_iter()", this.value(ty)), item))
            }),
            (1, &|this| {
                let slice =
                    this.reference(Shared, Slice(&U32), if temporaries == Statement { Statement } else { TooShort })?;
                Some(Chain::full(format!("({slice}).iter()"), U32.borrowed(Shared)))
            }),
        ])
    }

    fn iterator_variable(&mut self) -> Option<Chain> {
        let place = self.place(Mutable, |ty| matches!(ty, Iter(_)))?;
        let Iter(&stream) = place.ty else { unreachable!("it is an iterator") };
        let stream = Stream { can_peek: false, ..stream };
        self.scope.borrow(place.used);
        Some(Chain { text: self.pick(&["$.by_ref()", "(&mut $)"]).replace('$', &place.text), stream })
    }

    fn slice_source(&mut self) -> Option<Chain> {
        let access = self.pick(&[Shared, Shared, Mutable]);
        let place = self.sequence(access, Ty::is_plain)?;
        let (Array(element, _) | Slice(element)) = place.ty else { unreachable!("it is an array or a slice") };
        let suffix = if access == Mutable { "_mut" } else { "" };
        if !self.one_in(4) {
            return Some(Chain::full(format!("{}.iter{suffix}()", place.text), element.borrowed(access)));
        }
        let methods = ["chunks", "chunks_exact", "windows"];
        let method = self.pick(if access == Mutable { &methods[..2] } else { &methods });
        let text = format!("{}.{method}{suffix}({})", place.text, self.rng.u32(1..4));
        Some(Chain::full(text, element.slice().borrowed(access)))
    }

    fn adapt(&mut self, chain: &Chain, temporaries: Temporaries) -> Chain {
        let stream = chain.stream;
        let item = stream.item;
        let seen = item.borrowed(Shared);
        let call = |call: String, stream| Some(Chain { text: format!("{}.{call}", chain.text), stream });
        // An adaptor that counts items can run backwards only if it knows how many are left.
        let counting = Stream { is_double_ended: stream.is_double_ended && stream.has_exact_size, ..stream };
        let filtered = Stream { has_exact_size: false, ..stream };
        let forward = Stream { is_double_ended: false, ..filtered };
        self.choose(&[
            (3, &|_| stream.is_double_ended.then(|| call("rev()".into(), stream))?),
            (2, &|this| call(format!("take({})", this.size_below(5)), counting)),
            (3, &|this| call(format!("skip({})", this.size_below(4)), counting)),
            (2, &|this| call(format!("step_by(1 + {})", this.size_below(3)), counting)),
            (2, &|_| call("enumerate()".into(), Stream { item: Pair(&Usize, keep(item)), ..counting })),
            (2, &|this| call(format!("filter({})", this.closure(&[seen], Bool)), filtered)),
            (1, &|this| call(format!("take_while({})", this.closure(&[seen], Bool)), forward)),
            (1, &|this| call(format!("skip_while({})", this.closure(&[seen], Bool)), forward)),
            (2, &|_| call("inspect(|item| t.see(item))".into(), stream)),
            (3, &|this| {
                let mapped = this.element_type();
                call(format!("map({})", this.closure(&[item], mapped)), Stream { item: mapped, ..stream })
            }),
            (3, &|this| {
                let kept = this.element_type();
                let (method, stream) = this.pick(&[("filter_map", filtered), ("map_while", forward)]);
                call(format!("{method}({})", this.closure(&[item], kept.maybe())), Stream { item: kept, ..stream })
            }),
            (1, &|this| {
                let state = this.value(U32);
                let step = this.closure(&[U32.borrowed(Mutable), item], U32.maybe());
                call(format!("scan({state}, {step})"), Stream { item: U32, ..forward })
            }),
            (2, &|this| call(this.pick(&["fuse()", "peekable()"]).into(), stream)),
            (1, &|this| {
                let inner = this.pick(&[Maybe(&U32), Array(&U32, 2)]);
                call(format!("flat_map({})", this.closure(&[item], inner)), Stream { item: U32, ..filtered })
            }),
            (3, &|_| match item {
                Maybe(inner) | Array(inner, _) => call("flatten()".into(), Stream { item: *inner, ..filtered }),
                Ref(access, Array(inner, _) | Slice(inner)) => {
                    call("flatten()".into(), Stream { item: inner.borrowed(access), ..filtered })
                }
                _ => None,
            }),
            (3, &|this| match item {
                Ref(Shared, &inner) if inner.is_plain() => {
                    call(this.pick(&["copied()", "cloned()"]).into(), Stream { item: inner, ..stream })
                }
                _ => None,
            }),
            (2, &|this| {
                let other = if this.one_in(3) { this.chain(temporaries) } else { this.source(temporaries) };
                let has_exact_size = stream.has_exact_size && other.stream.has_exact_size;
                let is_double_ended = has_exact_size && stream.is_double_ended && other.stream.is_double_ended;
                let item = Pair(keep(item), keep(other.stream.item));
                call(format!("zip({})", other.text), Stream { item, is_double_ended, has_exact_size, ..stream })
            }),
            (3, &|this| {
                let other = item.is_plain().then(|| this.source(temporaries))?;
                let other = this.convert(other, item);
                let is_double_ended = stream.is_double_ended && other.stream.is_double_ended;
                call(format!("chain({})", other.text), Stream { is_double_ended, ..filtered })
            }),
        ])
    }

    /// A chain that ends in a value of this plain type.
    pub fn consumer(&mut self, ty: Ty) -> String {
        self.choose(&[
            (2, &|this| {
                let Chain { text, stream } = this.chain(Statement);
                let start = this.value(ty);
                Some(format!("{text}.fold({start}, {})", this.closure(&[ty, stream.item], ty)))
            }),
            (3, &|this| {
                let chain = (ty.is_integer() || ty == F32).then(|| this.chain_of(ty, Statement))?;
                Some(format!("{}.{}::<{ty}>()", chain.text, this.pick(&["sum", "sum", "product"])))
            }),
            (6, &|this| {
                let Chain { text, stream } = (ty == Bool).then(|| this.chain(Statement))?;
                Some(format!("{text}.{}({})", this.pick(&["any", "all"]), this.closure(&[stream.item], Bool)))
            }),
            (9, &|this| {
                let Chain { text, stream } = (ty == Usize).then(|| this.chain(Statement))?;
                Some(format!("{text}.{}()", if stream.has_exact_size && this.one_in(2) { "len" } else { "count" }))
            }),
            (9, &|this| {
                let Chain { text, stream } = (ty == Maybe(&Usize)).then(|| this.chain(Statement))?;
                let is_backwards = stream.has_exact_size && stream.is_double_ended && this.one_in(2);
                let method = if is_backwards { "rposition" } else { "position" };
                Some(format!("{text}.{method}({})", this.closure(&[stream.item], Bool)))
            }),
            (9, &|this| {
                let Maybe(&item) = ty else { return None };
                let chain = this.chain_of(item, Statement);
                Some(this.select_item(&chain))
            }),
            (2, &|this| {
                let Chain { text, stream } = matches!(ty, Maybe(_)).then(|| this.chain(Statement))?;
                Some(format!("{text}.find_map({})", this.closure(&[stream.item], ty)))
            }),
        ])
    }

    /// Ends a chain with a method that gives one of its items, or `None`.
    pub fn select_item(&mut self, Chain { text, stream }: &Chain) -> String {
        let item = stream.item;
        let seen = item.borrowed(Shared);
        let call = self.choose(&[
            (3, &|this| Some(this.pick(&["next()", "last()"]).into())),
            (2, &|_| stream.is_double_ended.then(|| "next_back()".into())),
            (2, &|this| Some(format!("nth({})", this.size_below(4)))),
            (1, &|this| stream.is_double_ended.then(|| format!("nth_back({})", this.size_below(4)))),
            (1, &|this| Some(format!("find({})", this.closure(&[seen], Bool)))),
            (1, &|this| stream.is_double_ended.then(|| format!("rfind({})", this.closure(&[seen], Bool)))),
            (1, &|this| item.is_plain().then(|| format!("reduce({})", this.closure(&[item, item], item)))),
            (2, &|this| item.is_ord().then(|| this.pick(&["min()", "max()"]).into())),
            (1, &|this| Some(format!("{}_by({})", this.pick(&["min", "max"]), this.closure(&[seen, seen], Order)))),
            (1, &|this| {
                let key = this.pick(&[U32, Odd, Bool]);
                Some(format!("{}_by_key({})", this.pick(&["min", "max"]), this.closure(&[seen], key)))
            }),
        ]);
        format!("{text}.{call}")
    }

    pub fn let_iterator(&mut self) -> Option<String> {
        let Chain { text, stream } = self.chain(TooShort);
        let can_peek = self.one_in(5);
        let name = self.name();
        self.scope.declare(name, Iter(keep(Stream { can_peek, ..stream })), true);
        Some(format!("let mut {name} = {text}{};", if can_peek { ".peekable()" } else { "" }))
    }

    /// Asks an iterator variable for an item, whether or not it has ended.
    pub fn advance(&mut self) -> Option<String> {
        let place = self.place(Mutable, |ty| matches!(ty, Iter(_)))?;
        let Iter(stream) = place.ty else { unreachable!("it is an iterator") };
        self.scope.borrow(place.used);
        let call = match self.rng.u32(..3) {
            0 if stream.can_peek => format!("next_if({})", self.closure(&[stream.item.borrowed(Shared)], Bool)),
            1 if stream.can_peek => "peek()".into(),
            0 | 2 if stream.is_double_ended => "next_back()".into(),
            _ => "next()".into(),
        };
        Some(format!("t.see(&{}.{call});", place.text))
    }
}
