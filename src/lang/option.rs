//! The methods of `Option` and `Result`.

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

#[library(OptionRefTwins)]
impl<'a, T: 'a> Option<&'a T> {
    fn copied(self) -> Option<T>
    where
        T: Copy,
    {
        self.map(|value| *value)
    }
    fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        self.map(|value| op::clone(value))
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
