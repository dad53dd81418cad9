//! Closures capture the places that Rust's do, and in the same way.

use ka::prelude::*;

/// Not `Copy`, so a closure that uses one by value moves it.
#[device]
struct Ticket {
    n: u32,
}

#[device]
impl Ticket {
    fn punch(&mut self) {
        self.n += 1;
    }

    fn peek(&self) -> u32 {
        self.n
    }

    fn spend(self) -> u32 {
        self.n
    }
}

#[device]
struct State<'a> {
    row: &'a [u32],
    count: u32,
    ticket: Ticket,
}

#[device]
#[derive(Clone, Copy)]
struct Point {
    x: u32,
    y: u32,
}

#[device]
enum Only<'a> {
    Parts(&'a u32, u32),
}

#[device]
fn call<R>(f: impl FnOnce() -> R) -> R {
    // This takes the position of any cell that has died.
    let mut noise = [77u32; 3];
    noise.swap(0, 1);
    f()
}

#[device]
fn reader<'a>(mut row: &'a [u32]) -> impl Fn(usize) -> u32 + 'a {
    row = &row[1..];
    |i| row[i]
}

#[device]
fn spender(n: u32) -> impl FnOnce() -> u32 {
    let mut ticket = Ticket { n };
    ticket.punch();
    || {
        ticket.punch();
        ticket.spend()
    }
}

#[device]
fn table_spender(n: u32) -> impl FnOnce() -> u32 {
    let mut t = ([1; 12], Ticket { n });
    t.0[n as usize % 12] = n;
    || {
        let whole = t;
        whole.0[3] + whole.1.n
    }
}

#[device]
fn counter(mut n: u32) -> impl FnMut() -> u32 + Copy {
    move || {
        n += 1;
        n
    }
}

/// rustc moves `value`, whatever `T` turns out to be.
#[device]
fn replaced<T>(mut value: T, mut inside: T, outside: T) -> (T, T) {
    let take = || {
        std::mem::swap(&mut value, &mut inside);
        value
    };
    value = outside;
    (take(), value)
}

differential! {
    closures_capture_what_references_point_to(a: u8, b: bool) {
        row -> u32 = {
            let rows = [[0, a as u32], [10, 20]];
            let mut row = &rows[0];
            let it = (0..2).map(|i| row[i]);
            row = &rows[1];
            it.sum::<u32>() + row[0]
        };
        explicit -> u32 = { let (x, y) = (a as u32, 5); let mut r = &x; let f = || *r; r = &y; f() * 10 + *r };
        swapped -> u32 = {
            let (x, y) = (Point { x: a as u32, y: 1 }, Point { x: 5, y: 2 });
            let (mut p, mut q) = (&x, &y);
            let f = || p.x + q.y;
            std::mem::swap(&mut p, &mut q);
            f() * 10 + p.x
        };
        mutable -> (u32, u32) = {
            let (mut x, mut y) = (a as u32, 5);
            let mut r = &mut x;
            let mut f = || *r += 1;
            r = &mut y;
            f();
            *r += 100;
            f();
            (x, y)
        };
        method -> (u32, u32) = {
            let (mut s, mut t) = (Ticket { n: a as u32 }, Ticket { n: 5 });
            let mut r = &mut s;
            let mut f = || { r.punch(); r.peek() };
            r = &mut t;
            r.punch();
            (f(), t.n)
        };
        reborrowed -> (u32, u32) = {
            let (mut s, mut t) = (Ticket { n: a as u32 }, Ticket { n: 5 });
            let mut r = &mut s;
            let mut f = || Ticket::punch(r);
            r = &mut t;
            f();
            r.n += 10;
            (s.n, t.n)
        };
        reference_itself -> (u32, usize) = {
            let data = [a as u32, 2, 3, 4];
            let mut rest = &data[..];
            let mut pop = || { let first = rest[0]; rest = &rest[1..]; first };
            let sum = pop() + if b { pop() } else { 0 };
            (sum, rest.len())
        };
        out_of_scope -> u32 = {
            let data = [1, a as u32, 3];
            let f = { let mut row = &data[..]; row = &row[1..]; || row[0] };
            let mut noise = &data[2..];
            noise = &noise[..1];
            f() + noise[0] + reader(&data)(b as usize)
        };
        in_loops -> u32 = {
            let rows = [[1, 2], [10, a as u32], [100, 200]];
            let mut row = &rows[0];
            let mut earlier = None;
            let mut sum = 0;
            for i in 0..a as usize {
                let now = || row[1];
                row = &rows[i % 3];
                if let Some(f) = earlier { sum += call(f); }
                earlier = Some(now);
            }
            sum
        };
        nested -> u32 = {
            let (x, y) = (a as u32, 5);
            let mut r = &x;
            let mut outer = || { let inner = || *r; r = &y; inner() * 10 + *r };
            outer() * 100 + outer()
        };
        called -> u32 = {
            let (mut f, mut g) = (counter(a as u32), counter(50));
            let mut r = &mut f;
            let mut twice = || { r(); r() };
            r = &mut g;
            twice() * 100 + r() + f()
        };
    }

    closures_look_past_references_behind_references(a: u8, b: bool) {
        slice_in_a_struct -> u32 = {
            let row = [u32::from(a), 7];
            let state = &mut State { row: &row, count: 0, ticket: Ticket { n: 0 } };
            let mut peek = |i: usize| { state.count += 1; state.row[i] };
            state.row = &state.row[1..];
            peek(0) + 1000 * state.count
        };
        slice_itself -> u8 = {
            let row = [a, 7];
            let rest = &mut &row[..];
            let mut lazy = (0..2).map(|i| rest[i]);
            *rest = &rest[1..];
            lazy.next().unwrap()
        };
        written_target -> [u8; 2] = {
            let (mut first, mut second) = ([0], [0]);
            let target = &mut &mut first;
            let mut write = || target[0] = a;
            *target = &mut second;
            write();
            [first[0], second[0]]
        };
        assigned_reference -> u8 = {
            let other = 7;
            let mut chosen = &a;
            let slot = &mut chosen;
            let mut choose = || if b { *slot = &other };
            choose();
            *chosen
        };
        outlived_holder -> u32 = {
            let row = [u32::from(a)];
            let read = { let mut own = State { row: &row, count: 0, ticket: Ticket { n: 0 } }; let state = &mut own; || state.row[0] };
            call(read)
        };
    }
    closures_capture_fields_apart(a: u8, b: bool) {
        disjoint -> (u32, u32) = {
            let data = [1, a as u32, 3];
            let mut s = State { row: &data, count: 0, ticket: Ticket { n: 1 } };
            let mut f = || s.count += s.row[1];
            s.row = &data[1..];
            s.ticket = Ticket { n: 7 };
            f();
            f();
            (s.count, s.row[1] + s.ticket.n)
        };
        patterns -> (u32, u32) = {
            let data = [1, a as u32, 3];
            let mut s = State { row: &data, count: 0, ticket: Ticket { n: 1 } };
            let mut f = || { let State { ref mut count, ticket: Ticket { n }, .. } = s; *count += n + s.row[1]; };
            s.row = &data[1..];
            f();
            (s.count, s.row[1])
        };
        wildcard -> (u32, u32) = {
            let mut t = (a as u32, 1, 2);
            let mut f = || { let _ = t; let (ref mut first, .., last) = t; *first += last; };
            t.1 = 9;
            f();
            (t.0, t.1)
        };
        one_variant -> u32 = {
            let x = a as u32;
            let mut only = Only::Parts(&x, 1);
            let mut f = || { let Only::Parts(_, ref mut n) = only; *n += 1; };
            f();
            let Only::Parts(r, n) = only;
            *r + n
        };
        variants -> Option<u8> = {
            let mut found = b.then_some(a);
            let mut f = || if let Some(ref mut n) = found { *n /= 2 } else { found = Some(9) };
            f();
            f();
            found
        };
        base -> (u32, u32, u32) = {
            let mut p = Point { x: a as u32, y: 2 };
            let mut f = || { p.y += 1; Point { x: 7, ..p } };
            p.x = 9;
            let q = f();
            (q.x + q.y, p.x, p.y)
        };
        moved_field -> (u32, u32) = {
            let mut s = State { row: &[], count: a as u32, ticket: Ticket { n: 1 } };
            let f = || { s.count += 1; s.ticket.punch(); s.ticket.spend() };
            s.ticket = Ticket { n: 50 };
            (f(), s.count + s.ticket.n)
        };
        large -> (u32, u32) = {
            let mut t = ([0u32; 20], 1u32);
            t.0[a as usize % 20] = 3;
            let mut f = |i: usize| { t.0[i % 20] += 1; t.0[a as usize % 20] };
            t.1 = 5;
            (f(7) + f(a as usize), t.0[7] + t.1)
        };
    }

    closures_move_what_they_consume(a: u8, b: bool) {
        consumed -> u32 = { let mut t = Ticket { n: a as u32 }; let f = || t.spend(); t = Ticket { n: 5 }; f() * 10 + t.n };
        changed_first -> (u32, u32) = {
            let mut t = Ticket { n: a as u32 };
            let f = || { t.n += 1; t.spend() };
            t = Ticket { n: a as u32 };
            (f(), t.n)
        };
        sometimes_replaced -> (u32, u32) = {
            let mut t = Ticket { n: a as u32 };
            let f = || { t.punch(); let own = t; own.n };
            if b { t = Ticket { n: 40 }; (f(), t.n) } else { (f(), 0) }
        };
        replaced_in_a_loop -> u32 = {
            let mut t = Ticket { n: 1000 };
            let f = || { t.punch(); t.spend() };
            let mut sum = 0;
            for i in 0..a as u32 { t = Ticket { n: i }; sum += t.n; }
            f() + sum
        };
        kept_for_the_next_pass -> u32 = {
            let mut earlier = None;
            let mut sum = 0;
            for i in 0..a as u32 {
                let mut t = Ticket { n: i * 3 };
                let now = || { t.punch(); t.spend() };
                if i % 4 == 0 && b { earlier = None; }
                let (run, keep) = match earlier { Some(f) => (f, Some(now)), None if i % 3 == 0 => (now, None), None => { earlier = Some(now); continue } };
                sum += call(run);
                earlier = keep;
            }
            sum
        };
        returned -> u32 = { let f = spender(a as u32); let g = if b { spender(7) } else { spender(9) }; call(f) * 100 + call(g) };
        generic -> (u32, u32) = replaced(1, a as u32, 3);
        copied -> (u32, u32) = {
            let mut n = a as u32;
            let mut next = || { n += 1; n };
            if b { n = 5; return (n, 0); }
            let sum = next() + next();
            let last = n;
            n = 0;
            (sum, last + n)
        };
        assigned_on_both_sides -> (Option<u32>, u32) = {
            let mut total = None;
            let mut add = |n| total = Some(total.unwrap_or(0) + n);
            add(a as u32);
            add(2);
            let first = total;
            total = Some(5);
            (first, total.unwrap())
        };
        in_memory -> u32 = {
            let mut earlier = None;
            let mut sum = 0;
            for i in 0..a as u32 {
                let mut t = ([1; 12], Ticket { n: i });
                t.0[i as usize % 12] = i;
                let now = || { let whole = t; whole.0[3] + whole.1.n };
                if let Some(f) = earlier { sum += call(f); }
                earlier = Some(now);
            }
            sum
        };
        returned_from_memory -> u32 = {
            let mut earlier = None;
            let mut sum = 0;
            for i in 0..a as u32 {
                let now = table_spender(i);
                if let Some(f) = earlier { sum += call(f); }
                earlier = Some(now);
            }
            sum
        };
        assigned_before -> u32 = {
            let mut p = Point { x: 1, y: 2 };
            let mut chosen = None;
            if b { p = Point { x: a as u32, y: 3 }; chosen = Some(|| { p.x += 1; p }); }
            let seen = if let Some(mut f) = chosen { f(); f().x } else { 0 };
            seen * 1000 + p.x
        };
        moved_twice -> (u32, u32) = {
            let mut t = Ticket { n: a as u32 };
            let outer = || { t.punch(); || { t.punch(); t.spend() } };
            let inner = outer();
            t = Ticket { n: 500 };
            (inner(), t.n)
        };
        element -> u32 = {
            let mut all = [Ticket { n: 1 }, Ticket { n: a as u32 }];
            let f = || { let [_, last] = all; last.spend() };
            all = [Ticket { n: 5 }, Ticket { n: 6 }];
            f() + all[0].n
        };
        payload -> (u32, bool) = {
            let mut found = Some(Ticket { n: a as u32 });
            let f = || match found { Some(ticket) => ticket.spend(), None => 0 };
            found = None;
            (f(), found.is_some())
        };
        iterator -> u32 = {
            let mut range = 0..a as u32;
            let f = || { range.next(); range.sum::<u32>() };
            range = 5..7;
            f() + range.start
        };
        closure_of_closure -> u32 = { let mut f = counter(a as u32); let mut g = || f() + f(); let first = g(); f = counter(9); first + f() };
    }

    move_closures_own_copies(a: u8, b: bool) {
        unseen -> (u32, u32) = { let mut n = a as u32; let mut f = move || { n += 1; n }; n += 10; f(); (f(), n) };
        copies -> (u32, u32) = { let mut f = counter(a as u32); f(); let mut g = f; g(); if b { g(); } (f(), g()) };
        passed_by_copy -> u32 = { let mut f = counter(a as u32); call(f) + call(f) + call(&mut f) + f() };
        field -> (u32, u32) = { let mut p = Point { x: a as u32, y: 2 }; let mut f = move || { p.x += 1; p.x }; p.x = 0; f(); (f(), p.x + p.y) };
        through_a_reference -> u32 = { let mut p = Point { x: a as u32, y: 2 }; let r = &mut p; let mut f = move || r.x += r.y; f(); f(); p.x };
        inside_a_borrower -> (u32, u32) = {
            let mut p = Point { x: a as u32, y: 2 };
            let mut outer = || { p.y += 1; let mut inner = move || { p.x += p.y; p.y = 0; p.x }; inner() };
            (outer() + outer(), p.x + p.y)
        };
        around_a_borrower -> (u32, u32) = {
            let mut n = a as u32;
            let mut outer = move || { let mut inner = || { n += 1; n }; inner(); inner() };
            (outer() + outer(), n)
        };
        in_an_array -> u32 = { let mut all = [counter(1), counter(a as u32)]; all[b as usize](); all[0]() * 1000 + all[1]() };
        in_a_loop -> u32 = { let mut f = counter(0); let mut sum = 0; for i in 0..a as u32 { sum += f(); if i % 5 == 0 { f = counter(i); } } sum };
    }
}

#[test]
fn closures_in_loops_capture_the_hosts_variables() -> ka::Result<()> {
    for device in crate::common::devices() {
        let input = Array::from_slice(&device, &[1u32, 20, 300])?;
        let mut out = Array::from_slice(&device, &[0u32; 3])?;
        let point = Point { x: 5, y: 6 };
        let factor = 2u32;
        let scale = op!(|n: u32| n * factor);
        ka::foreachindex!(&out, |i| {
            let mut n = 0;
            let mut add = || {
                n += point.x + input[i];
                out[i] += (scale)(n);
            };
            add();
            add();
        })?;
        assert_eq!(out.to_vec()?, [1, 20, 300].map(|n| (n + 5) * 3 * 2), "{device}");
        let hides_factor = op!(|n: u32| {
            let early = move || n + point.y + factor;
            let factor = 1000u32;
            early() + factor
        });
        assert_eq!(input.map(hides_factor).to_vec()?, [1009, 1028, 1308], "{device}");
    }
    Ok(())
}
