//! The methods of `Option`, `Result` and `ControlFlow`.

use std::ops::{ControlFlow, Deref, DerefMut};

use ka_macros::library;

use super::intrinsics::{self as op, pretend};

#[library(OptionTwins)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }
    fn is_none(&self) -> bool {
        matches!(self, None)
    }
    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }
    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }
    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }
    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }
    fn iter(&self) -> std::option::Iter<'_, T> {
        pretend(op::into_iter(self))
    }
    fn iter_mut(&mut self) -> std::option::IterMut<'_, T> {
        pretend(op::into_iter(self))
    }
    fn as_slice(&self) -> &[T] {
        op::computed(self.is_some() as usize, move |_: usize| self.as_ref().unwrap())
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        op::computed(self.is_some() as usize, move |_: usize| self.as_mut().unwrap())
    }
    fn as_deref(&self) -> Option<&T::Target>
    where
        T: Deref,
    {
        self.as_ref().map(|value| &**value)
    }
    fn as_deref_mut(&mut self) -> Option<&mut T::Target>
    where
        T: DerefMut,
    {
        self.as_mut().map(|value| &mut **value)
    }
    fn unwrap_unchecked(self) -> T {
        self.unwrap()
    }
    fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, test: P) -> Option<T> {
        if self.as_mut().is_some_and(test) { self.take() } else { None }
    }
    fn get_or_insert_default(&mut self) -> &mut T
    where
        T: Default,
    {
        self.get_or_insert_with(|| op::default())
    }
    fn expect(self, message: &str) -> T {
        if let Some(value) = self { value } else { panic!("{message}") }
    }
    fn unwrap(self) -> T {
        self.expect("called `Option::unwrap()` on a `None` value")
    }
    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }
    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        if let Some(value) = self { value } else { default() }
    }
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(|| op::default())
    }
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        Some(f(self?))
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        if let Some(value) = self { f(value) } else { default }
    }
    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        if let Some(value) = self { f(value) } else { default() }
    }
    fn inspect<F: FnOnce(&T)>(self, f: F) -> Option<T> {
        self.as_ref().map(f);
        self
    }
    fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        self.map_or(None, f)
    }
    fn filter<P: FnOnce(&T) -> bool>(self, test: P) -> Option<T> {
        if self.as_ref().is_some_and(test) { self } else { None }
    }
    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }
    fn or_else<F: FnOnce() -> Option<T>>(self, other: F) -> Option<T> {
        if self.is_some() { self } else { other() }
    }
    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() == other.is_some() { None } else { self.or(other) }
    }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }
    fn ok_or<E>(self, error: E) -> Result<T, E> {
        self.ok_or_else(|| error)
    }
    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error()) }
    }
    fn take(&mut self) -> Option<T> {
        core::mem::replace(self, None)
    }
    fn replace(&mut self, value: T) -> Option<T> {
        core::mem::replace(self, Some(value))
    }
    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }
    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }
    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, value: F) -> &mut T {
        let value = self.unwrap_or_else(value);
        self.insert(value)
    }
}

macro_rules! of_references {
    ($($option:ident $result:ident $($mutability:ident)?;)*) => {$(
        #[library($option)]
        impl<'a, T: Clone + 'a> Option<&'a $($mutability)? T> {
            fn copied(self) -> Option<T> { self.map(|value| *value) }
            fn cloned(self) -> Option<T> { self.map(|value| op::clone(&*value)) }
        }

        #[library($result)]
        impl<'a, T: Clone + 'a, E> Result<&'a $($mutability)? T, E> {
            fn copied(self) -> Result<T, E> { self.map(|value| *value) }
            fn cloned(self) -> Result<T, E> { self.map(|value| op::clone(&*value)) }
        }
    )*};
}

of_references! {
    OptionRefTwins ResultRefTwins;
    OptionMutTwins ResultMutTwins mut;
}

#[library(OptionOfResultTwins)]
impl<T, E> Option<Result<T, E>> {
    fn transpose(self) -> Result<Option<T>, E> {
        self.map_or(Ok(None), |result| result.map(|value| Some(value)))
    }
}

#[library(ResultOfOptionTwins)]
impl<T, E> Result<Option<T>, E> {
    fn transpose(self) -> Option<Result<T, E>> {
        self.map_or_else(|error| Some(Err(error)), |option| option.map(|value| Ok(value)))
    }
}

#[library(NestedResultTwins)]
impl<T, E> Result<Result<T, E>, E> {
    fn flatten(self) -> Result<T, E> {
        self?
    }
}

#[library(NestedOptionTwins)]
impl<T> Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self.unwrap_or(None)
    }
}

#[library(PairOptionTwins)]
impl<A, B> Option<(A, B)> {
    fn unzip(self) -> (Option<A>, Option<B>) {
        (self.map(|pair| pair.0), self.map(|pair| pair.1))
    }
}

#[library(ResultTwins)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }
    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }
    fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.ok().is_some_and(test)
    }
    fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool {
        self.err().is_some_and(test)
    }
    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }
    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }
    fn as_deref(&self) -> Result<&T::Target, &E>
    where
        T: Deref,
    {
        self.as_ref().map(|value| &**value)
    }
    fn as_deref_mut(&mut self) -> Result<&mut T::Target, &mut E>
    where
        T: DerefMut,
    {
        self.as_mut().map(|value| &mut **value)
    }
    fn iter(&self) -> std::result::Iter<'_, T> {
        pretend(op::into_iter(self))
    }
    fn iter_mut(&mut self) -> std::result::IterMut<'_, T> {
        pretend(op::into_iter(self))
    }
    fn inspect<F: FnOnce(&T)>(self, f: F) -> Result<T, E> {
        self.as_ref().ok().map(f);
        self
    }
    fn inspect_err<F: FnOnce(&E)>(self, f: F) -> Result<T, E> {
        self.as_ref().err().map(f);
        self
    }
    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        self.map(f).unwrap_or_else(default)
    }
    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }
    fn or<F>(self, other: Result<T, F>) -> Result<T, F> {
        self.or_else(|_| other)
    }
    fn or_else<F, O: FnOnce(E) -> Result<T, F>>(self, other: O) -> Result<T, F> {
        self.map_or_else(other, |value| Ok(value))
    }
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.ok().unwrap_or_default()
    }
    fn expect_err(self, message: &str) -> E {
        self.map_or_else(|error| error, |value| panic!("{message}: {value:?}"))
    }
    fn unwrap_err(self) -> E {
        self.expect_err("called `Result::unwrap_err()` on an `Ok` value")
    }
    fn unwrap_unchecked(self) -> T {
        self.unwrap()
    }
    fn unwrap_err_unchecked(self) -> E {
        self.unwrap_err()
    }
    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }
    fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }
    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        match self {
            Ok(value) => value,
            Err(error) => default(error),
        }
    }
    fn unwrap_or(self, default: T) -> T {
        self.ok().unwrap_or(default)
    }
    fn expect(self, message: &str) -> T {
        self.unwrap_or_else(|error| panic!("{message}: {error:?}"))
    }
    fn unwrap(self) -> T {
        self.expect("called `Result::unwrap()` on an `Err` value")
    }
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        Ok(f(self?))
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        self.ok().map_or(default, f)
    }
    fn map_err<U, F: FnOnce(E) -> U>(self, f: F) -> Result<T, U> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(f(error)),
        }
    }
    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        f(self?)
    }
}

#[library(ControlFlowTwins)]
impl<B, C> ControlFlow<B, C> {
    fn is_break(&self) -> bool {
        matches!(self, ControlFlow::Break(_))
    }
    fn is_continue(&self) -> bool {
        !self.is_break()
    }
    fn break_value(self) -> Option<B> {
        if let ControlFlow::Break(value) = self { Some(value) } else { None }
    }
    fn continue_value(self) -> Option<C> {
        if let ControlFlow::Continue(value) = self { Some(value) } else { None }
    }
}
