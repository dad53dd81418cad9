//! Generated programs keep their results and their faults through each pass, and on each back end.

use std::ops::Range;

use ka_core::driver::Driver;
use ka_core::ir::{Kind, Lowered, Module, Space, validate, validate_lowered};
use ka_core::passes::{self, Pass, Prover};
use ka_core::target::{Capabilities, DriverBugs, Engine, Target, Tuning};
use ka_core::{error, spirv};
use rayon::prelude::*;

use crate::generator::generate;
use crate::launch::{Launch, Outcome};
use crate::{backends, reference};

/// `usual` seeds, unless `KA_PROGRAMS` asks for another number. They start at `KA_SEED`.
fn seeds(usual: u64) -> Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let first = number("KA_SEED").unwrap_or(0);
    first..first + number("KA_PROGRAMS").unwrap_or(usual)
}

/// A program that has been through every pass.
struct Compiled {
    kernel: Lowered,
    launch: Launch,
    /// What the program did before any pass.
    expected: Outcome,
    /// The passes that changed its size.
    resized_by: Vec<Pass>,
}

/// Compiles a seed's program, and validates and runs the module after each pass.
fn compile(seed: u64, target: &Target) -> Compiled {
    let (module, launch) = generate(seed, &target.capabilities);
    let fail = |cause: String| -> ! { panic!("seed {seed} for {target:?}: {cause}") };
    validate(&module).unwrap_or_else(|cause| fail(format!("{cause}\n{module}")));
    let expected = reference::run(&module, &launch, 1).unwrap_or_else(|cause| fail(format!("{cause}\n{module}")));
    let mut before = module.clone();
    let mut has_checks = true;
    let mut coarsening = 1;
    let mut resized_by = Vec::new();
    let mut observe = |pass: Pass, after: &Module| {
        has_checks &= pass != Pass::Faults;
        if pass == Pass::Coarsen {
            coarsening = target.tuning.coarsening;
        }
        // The tables are not at hand until lowering ends, and the last run covers them.
        let has_tables = after.memories.iter().zip(&module.memories).any(|(new, old)| new.space != old.space);
        let verdict = validate(after).map_err(|cause| cause.to_string()).and_then(|()| match has_checks {
            _ if has_tables => Ok(()),
            true => reference::run(after, &launch, coarsening)?.equals(&expected),
            false => reference::run(after, &launch, coarsening)?.agrees_with(&expected, after),
        });
        verdict.map_err(|cause| error!(Internal, "after {pass:?}, {cause}\nbefore:\n{before}\nafter:\n{after}"))?;
        resized_by.extend((after.body.size() != before.body.size()).then_some(pass));
        before.clone_from(after);
        Ok(())
    };
    let kernel = passes::optimize(module.clone(), &mut observe)
        .and_then(|optimized| passes::check(optimized, &target.capabilities))
        .and_then(|checked| {
            // Half of the programs keep all their checks, as they do where nothing can be proved.
            let prover = Prover::new(checked.module(), target).filter(|_| seed % 2 == 1);
            let Some(prover) = prover else { return Ok(checked) };
            let (verdicts, _) = prover.prove(&launch.params, launch.groups.into());
            let mut variant = checked.module().clone();
            passes::specialize(&mut variant, &prover, &verdicts.facts(), target);
            observe(Pass::Specialize, &variant)?;
            let variant = passes::optimize(variant, &mut observe)?;
            // As in a launch, a variant that hides who reaches a barrier gives way to the original.
            Ok(passes::check(variant, &target.capabilities).unwrap_or(checked))
        })
        .and_then(|checked| passes::lower(checked, launch.buffers.len() as u32, target, &mut observe))
        .and_then(|kernel| validate_lowered(&kernel).map(|()| kernel))
        .unwrap_or_else(|cause| fail(cause.to_string()));
    reference::run_lowered(&kernel, &launch)
        .and_then(|outcome| outcome.agrees_with(&expected, &kernel.module))
        .unwrap_or_else(|cause| fail(format!("once lowered, {cause}\n{kernel}")));
    Compiled { kernel, launch, expected, resized_by }
}

#[test]
fn each_pass_keeps_results_and_faults() {
    let capabilities = Capabilities { subgroup_size: 4, ..Capabilities::FULL };
    let gpu =
        Target { engine: Engine::Vulkan, capabilities, bugs: DriverBugs::NONE, tuning: Tuning::gpu(&capabilities) };
    let targets = [
        gpu,
        gpu,
        Target { bugs: DriverBugs::lavapipe(26), ..gpu },
        Target { engine: Engine::Interpreter, ..gpu },
        Target { engine: Engine::Native, ..gpu },
        Target { engine: Engine::Sanitizer, ..gpu },
    ];
    seeds(1000).into_par_iter().for_each(|seed| _ = compile(seed, &targets[seed as usize % targets.len()]));
    // Here a long chain of branches ends in a `break` that all invocations take.
    compile(21161, &gpu);
}

#[test]
fn each_back_end_gives_the_results_and_faults() -> ka_core::Result<()> {
    for backend in backends::all()? {
        let description = backend.description();
        seeds(if description.target.engine == Engine::Vulkan { 40 } else { 200 }).into_par_iter().for_each(|seed| {
            let Compiled { kernel, launch, expected, .. } = compile(seed, &description.target);
            backends::run(&*backend, &kernel, &launch)
                .map_err(|cause| cause.to_string())
                .and_then(|outcome| outcome.agrees_with(&expected, &kernel.module))
                .unwrap_or_else(|cause| panic!("seed {seed} on {}: {cause}\n{kernel}", description.name));
        });
    }
    Ok(())
}

#[test]
fn the_spirv_for_each_driver_is_valid() {
    seeds(60).into_par_iter().for_each(|seed| {
        let target = Driver::ALL[seed as usize % Driver::ALL.len()].target();
        let binary = spirv::emit(&compile(seed, &target).kernel, &target);
        spirv::validate("test", &binary.words).unwrap_or_else(|cause| panic!("seed {seed} for {target:?}: {cause}"));
    });
}

/// A generator that had grown tame would let the other tests pass for nothing.
#[test]
fn the_programs_have_every_feature() {
    let lavapipe = Driver::Lavapipe22.target();
    let target = Target { tuning: Tuning::gpu(&lavapipe.capabilities), ..lavapipe };
    let programs: Vec<Compiled> = (0..600).into_par_iter().map(|seed| compile(seed, &target)).collect();
    let count = |test: &dyn Fn(&Compiled) -> bool| programs.iter().filter(|program| test(program)).count();
    let with = |test: &dyn Fn(&Module, &Kind) -> bool| {
        count(&|program| program.kernel.module.body.any(&|kind| test(&program.kernel.module, kind)))
    };
    let in_space = |module: &Module, kind: &Kind, test: fn(&Space) -> bool| {
        kind.address().is_some_and(|address| test(module.space(address.memory)))
    };
    let counts = [
        ("faults", count(&|program| !program.expected.faults.is_empty())),
        ("clean runs", count(&|program| program.expected.faults.is_empty())),
        ("coarsening", count(&|program| program.kernel.coarsening > 1)),
        ("tables", count(&|program| !program.kernel.tables.is_empty())),
        ("full unrolling", count(&|program| program.resized_by.contains(&Pass::UnrollFully))),
        ("partial unrolling", count(&|program| program.resized_by.contains(&Pass::UnrollPartly))),
        ("sunk exits", count(&|program| program.resized_by.contains(&Pass::SinkExits))),
        ("loops", with(&|_, kind| matches!(kind, Kind::Loop(_)))),
        ("barriers in loops", with(&|_, kind| matches!(kind, Kind::Loop(_)) && kind.any(&Kind::is_workgroup_barrier))),
        ("subgroups", with(&|_, kind| matches!(kind, Kind::Subgroup(_)))),
        ("wide stores", with(&|_, kind| matches!(kind, Kind::Store(store) if store.values.len() > 1))),
        ("local arrays", with(&|module, kind| in_space(module, kind, |space| *space == Space::Private))),
        ("shared memory", with(&|module, kind| in_space(module, kind, |space| matches!(space, Space::Shared { .. })))),
    ];
    assert!(counts.iter().all(|(_, count)| *count >= 5), "{counts:?}");
}
