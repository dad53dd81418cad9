//! Compiles a kernel once for each signature, and chooses the variant of it that a launch runs.
//!
//! A variant leaves out the checks that were proved for the launch that it was made for. Any later launch for
//! which those can be proved too runs it, so sizes can change with no new compilation.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use ka_core::backend::Backend;
use ka_core::ir::Kind;
use ka_core::passes::{Facts, Prover, Verdicts};
use ka_core::signature::Signature;
use ka_core::{Program, lock};
use rustc_hash::FxHashMap;

use super::compile::{Compiled, Numbers, dump, on_large_stack, program};
use super::kernel::Kernel;
use crate::Result;

/// A launch of fewer invocations takes too little time to be worth a faster variant.
const LARGE_LAUNCH: u64 = 1 << 14;
/// How many variants small launches may make, and how many there can be. Past that, a launch keeps all checks.
const MAX_VARIANTS: [usize; 2] = [2, 6];
/// How many launches are remembered, so that their proofs are not repeated.
const MAX_REMEMBERED: usize = 64;
/// A proof of more steps takes longer than a small launch does.
const COSTLY_PROOF: usize = 2000;
/// After this many of those, small launches keep all checks and need no proof.
const MAX_COSTLY_PROOFS: usize = 64;

/// All that has been compiled for one signature.
pub(crate) struct Variants {
    pub name: &'static str,
    pub group_size: u32,
    pub cooperative: bool,
    pub grouped: bool,
    /// Whether some launch could fault.
    pub can_fault: bool,
    code: Code,
}

enum Code {
    /// Nothing can be proved, so every launch runs this.
    Fixed(Arc<Kernel>),
    Proved(Box<Proved>),
}

struct Proved {
    signature: Signature,
    program: Program,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    loaded: Vec<(Facts, Arc<Kernel>)>,
    /// By the number of workgroups, followed by the parameters that a proof depends on.
    chosen: FxHashMap<Vec<u64>, Arc<Kernel>>,
    costly_proofs: usize,
}

/// Compiles and loads one variant. `launch` is one that has exactly these facts.
fn load(
    backend: &dyn Backend,
    signature: &Signature,
    program: &Program,
    facts: &Facts,
    launch: Option<Numbers<'_>>,
) -> Result<Arc<Kernel>> {
    // The dump comes first, since it is most needed when the driver crashes or hangs.
    if let Some(folder) = std::env::var_os("KA_DUMP").filter(|folder| !folder.is_empty()) {
        dump(folder.as_ref(), program.module().name, &Compiled::new(signature, backend.description(), launch)?)?;
    }
    Ok(Arc::new(Kernel::load(backend, program.lower(facts)?)?))
}

impl Variants {
    fn new(backend: &dyn Backend, signature: &Signature) -> Result<Self> {
        let program = program(signature, &backend.description().target)?;
        let module = program.module();
        let (name, group_size, cooperative, grouped) =
            (module.name, module.group_size, module.cooperative, module.grouped);
        let mut can_fault = module.body.any(&|kind| matches!(kind, Kind::Check(_)));
        let code = if program.prover().is_some() {
            Code::Proved(Box::new(Proved { signature: signature.clone(), program, state: Mutex::default() }))
        } else {
            let kernel = load(backend, signature, &program, &Facts::default(), None)?;
            can_fault = kernel.can_fault;
            Code::Fixed(kernel)
        };
        Ok(Self { name, group_size, cooperative, grouped, can_fault, code })
    }

    /// The kernel that a launch runs, which may have to be compiled.
    pub(super) fn choose(&self, backend: &dyn Backend, launch: Numbers<'_>) -> Result<Arc<Kernel>> {
        match &self.code {
            Code::Fixed(kernel) => Ok(kernel.clone()),
            Code::Proved(proved) => proved.choose(backend, launch, launch.groups(self.grouped, self.group_size)),
        }
    }
}

impl Proved {
    fn prover(&self) -> &Prover {
        self.program.prover().expect("the program has one")
    }

    fn choose(&self, backend: &dyn Backend, launch: Numbers<'_>, groups: u64) -> Result<Arc<Kernel>> {
        let is_large = launch.invocations >= LARGE_LAUNCH;
        let params = self.prover().params().iter().map(|&index| launch.params[index as usize]);
        let key: Vec<u64> = [groups].into_iter().chain(params).collect();
        let mut state = lock(&self.state);
        if let Some(kernel) = state.chosen.get(&key) {
            return Ok(kernel.clone());
        }
        let mut facts = Facts::default();
        if is_large || state.costly_proofs < MAX_COSTLY_PROOFS {
            let (verdicts, steps) = self.prover().prove(launch.params, groups);
            state.costly_proofs += usize::from(steps > COSTLY_PROOF);
            facts = state.facts_for(&verdicts, is_large);
        }
        let kernel = match state.loaded.iter().find(|(loaded, _)| *loaded == facts) {
            Some((_, kernel)) => kernel.clone(),
            None => {
                let launch = (facts != Facts::default()).then_some(launch);
                let kernel = on_large_stack(|| load(backend, &self.signature, &self.program, &facts, launch))?;
                state.loaded.push((facts, kernel.clone()));
                kernel
            }
        };
        if state.chosen.len() == MAX_REMEMBERED {
            state.chosen.clear();
        }
        state.chosen.insert(key, kernel.clone());
        Ok(kernel)
    }
}

impl State {
    /// Those of the best variant that there is, unless a new one is called for.
    fn facts_for(&self, verdicts: &Verdicts, is_large: bool) -> Facts {
        let allowed = self.loaded.iter().map(|(facts, _)| facts).filter(|facts| verdicts.allow(facts));
        let has_room = self.loaded.len() < MAX_VARIANTS[usize::from(is_large)];
        match allowed.min_by_key(|facts| verdicts.unused_by(facts)) {
            Some(best) if !(is_large && has_room && verdicts.unused_by(best) > 0) => best.clone(),
            _ if has_room => verdicts.facts(),
            _ => Facts::default(),
        }
    }
}

#[derive(Default)]
pub(super) struct Cache(RwLock<FxHashMap<Signature, Arc<Variants>>>);

impl Cache {
    pub fn len(&self) -> usize {
        self.0.read().unwrap_or_else(PoisonError::into_inner).len()
    }

    pub fn get(&self, backend: &dyn Backend, signature: Signature) -> Result<Arc<Variants>> {
        if let Some(variants) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&signature) {
            return Ok(variants.clone());
        }
        let variants = on_large_stack(|| Variants::new(backend, &signature))?;
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        Ok(all.entry(signature).or_insert(Arc::new(variants)).clone())
    }
}
