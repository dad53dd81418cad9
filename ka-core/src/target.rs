//! What the compiler knows of a device: what it can do, what its driver gets wrong, and what is fast on it.

use crate::ir::MatrixUnits;

/// All that a kernel's code depends on, apart from the kernel and its signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// What runs the code, which decides how it is lowered.
    pub engine: Engine,
    /// What correct code may rely on.
    pub capabilities: Capabilities,
    /// What correct code must avoid all the same.
    pub bugs: DriverBugs,
    /// What changes only the speed.
    pub tuning: Tuning,
}

/// What runs a lowered module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// A Vulkan driver, which gets it as SPIR-V.
    Vulkan,
    /// The CPU device, a statement at a time for a whole workgroup.
    Interpreter,
    /// The CPU device, in machine code that runs one invocation at a time.
    Native,
    /// The interpreter with a record of each access. `get_unchecked` is checked, and accesses stay as they were written.
    Sanitizer,
}

/// The features and limits of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// `u64`, `i64`, and sizes past 32 bits.
    pub int64: bool,
    /// `f64`.
    pub float64: bool,
    /// Single bytes can be loaded and stored. Otherwise they go through whole words.
    pub storage8: bool,
    /// The same for 16 bits.
    pub storage16: bool,
    /// 64-bit atomics in device memory.
    pub atomic64: bool,
    /// 64-bit atomics in shared memory.
    pub shared_atomic64: bool,
    /// An instruction for atomic addition of `f32` in device memory.
    pub atomic_add32: bool,
    /// The same for `f64`.
    pub atomic_add64: bool,
    /// The device can be told to respect NaN, infinity and the sign of zero in `f32`.
    pub float_controls32: bool,
    /// The same for `f64`.
    pub float_controls64: bool,
    /// The device can be told to round `f32` and `f64` to the nearest, ties to even.
    pub rounds_to_even: bool,
    /// The device can be told to keep subnormal `f32`. Otherwise it may take them for zero.
    pub keeps_subnormals32: bool,
    /// The same for `f64`.
    pub keeps_subnormals64: bool,
    /// The device can be told that a subgroup comes together again after a branch.
    pub reconverges: bool,
    /// Atomics and fences order other accesses.
    pub orders_memory: bool,
    /// Division is correctly rounded, for any operands. So are square roots, but for `f32` with tight estimates.
    /// Otherwise both are computed from the estimates.
    pub exact_division: bool,
    /// The driver's minimum and maximum pass over a NaN. Otherwise they are comparisons.
    pub extrema_ignore_nan: bool,
    /// The driver's multiply-add rounds only once. Otherwise `mul_add` is computed in integers.
    pub fused_multiply_add: bool,
    /// How well the hardware approximates functions of an `f32`.
    pub estimates: Estimates,
    /// The products that a subgroup has instructions for. Only SPIR-V uses them.
    pub matrix_units: MatrixUnits,
    /// 1 where the device lacks ballots, shuffles or subgroup arithmetic.
    pub subgroup_size: u32,
    /// The most invocations in a workgroup.
    pub max_group_size: u32,
    /// The most shared memory of a workgroup, in bytes.
    pub max_shared_bytes: u32,
    /// The most bytes of local arrays that an invocation has. Vulkan does not report this.
    pub max_private_bytes: u32,
}

/// The errors of a device's [approximations](crate::ir::Estimate). Each level promises more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Estimates {
    /// The device has none that save time.
    None,
    /// They are within Vulkan's bounds, which hold only for some arguments.
    Loose,
    /// They are within the bounds that NVIDIA publishes for its GPUs. For any argument, a reciprocal is
    /// within 1 ULP, and an inverse root and `exp2` within 2. A sweep on an H100 found a root within 1.
    /// Zeros, infinities and NaN follow IEEE 754.
    Tight,
}

/// The faults of a driver that code generation avoids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DriverBugs {
    /// The driver may run a load that a branch guards, so every index is clamped.
    pub speculates_loads: bool,
    /// The driver takes a memory fence for a workgroup barrier, which loses the invocations that
    /// reach it apart. Its atomics are ordered anyway, so fences are left out.
    pub fences_block: bool,
    /// The driver ends every loop once a kernel has run some number of passes in all.
    pub limits_loops: bool,
    /// The driver may overwrite the results of a lane that has left a loop, while other lanes go on.
    pub overwrites_loop_results: bool,
    /// The driver ignores the conditions of branches, and of loops, that nest deeper than this.
    pub max_nesting: Option<u32>,
    /// The driver unrolls a loop over a large local array, and then takes seconds for each hundred accesses.
    pub unrolls_slowly: bool,
    /// The driver crashes on an integer atomic whose operand it takes for a float.
    pub mistypes_atomics: bool,
    /// The driver simplifies float arithmetic with a constant zero as if there were no infinities or signed zeros.
    pub folds_zeros: bool,
    /// The driver narrows arithmetic next to 8- and 16-bit accesses, and then miscompiles it.
    pub narrows_wrongly: bool,
    /// The driver may lose one of two logical operations on conditions that a whole subgroup shares.
    pub loses_uniform_logic: bool,
    /// The driver may leave lanes out of a sum over the subgroup.
    pub drops_lanes_from_sums: bool,
    /// The driver may miscompile what it finds to be a saturating sum or difference of other than 32 bits or a 16-bit byte
    /// swap, and fails on what it finds to be a three-way comparison.
    pub mistakes_idioms: bool,
    /// The driver computes an exact product by adding +0 to it, which loses the sign of a zero.
    pub adds_zero_to_products: bool,
    /// The driver may move a load past later stores and barriers, unless its pointer comes from a variable.
    pub delays_loads: bool,
    /// The driver writes the entry point's name into source code, where it could be a keyword.
    pub pastes_names: bool,
}

/// The choices that make code fast on a device. Any values give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// The workgroup size for kernels that do not choose.
    pub group_size: u32,
    /// The size to use instead of any other where a kernel cannot tell.
    pub hidden_group_size: Option<u32>,
    /// How many invocations of a small kernel run as one, with their loads first.
    pub coarsening: u32,
    /// A load whose value nobody waits for warms the cache.
    pub prefetches: bool,
    /// Loops are unrolled, and their exits made short. A software driver would only take longer to compile them.
    pub reshapes_loops: bool,
    /// A kernel that loads in loops gets a tile of its range for each workgroup, whose rows then share a cache.
    pub tiles_ranges: bool,
}

impl Target {
    /// Whether the code is for the sanitizer.
    pub fn sanitizes(&self) -> bool {
        self.engine == Engine::Sanitizer
    }
}

impl Capabilities {
    /// What Vulkan 1.2 guarantees.
    pub const MINIMAL: Self = Self {
        int64: false,
        float64: false,
        storage8: false,
        storage16: false,
        atomic64: false,
        shared_atomic64: false,
        atomic_add32: false,
        atomic_add64: false,
        float_controls32: false,
        float_controls64: false,
        rounds_to_even: false,
        keeps_subnormals32: false,
        keeps_subnormals64: false,
        reconverges: false,
        orders_memory: true,
        exact_division: false,
        extrema_ignore_nan: false,
        fused_multiply_add: false,
        estimates: Estimates::Loose,
        matrix_units: MatrixUnits::NONE,
        subgroup_size: 1,
        max_group_size: 128,
        max_shared_bytes: 16384,
        max_private_bytes: 512 << 10,
    };

    /// Every type and atomic that a kernel can use, with the limits of a common GPU.
    pub const FULL: Self = Self {
        int64: true,
        float64: true,
        storage8: true,
        storage16: true,
        atomic64: true,
        shared_atomic64: true,
        float_controls32: true,
        float_controls64: true,
        exact_division: true,
        extrema_ignore_nan: true,
        fused_multiply_add: true,
        subgroup_size: 32,
        max_group_size: 1024,
        max_shared_bytes: 49152,
        ..Self::MINIMAL
    };

    /// The largest size that a 32-bit `usize` serves. Where 64 bits exist, the top half of the
    /// range is left free, which proves most index arithmetic safe. Elsewhere there is room for a
    /// launch's padding.
    pub fn narrow_limit(&self) -> u64 {
        if self.int64 { i32::MAX as u64 } else { u64::from(u32::MAX) - (1 << 20) }
    }
}

impl DriverBugs {
    /// A driver with no known fault.
    pub const NONE: Self = Self {
        speculates_loads: false,
        fences_block: false,
        limits_loops: false,
        overwrites_loop_results: false,
        max_nesting: None,
        unrolls_slowly: false,
        mistypes_atomics: false,
        folds_zeros: false,
        narrows_wrongly: false,
        loses_uniform_logic: false,
        drops_lanes_from_sums: false,
        mistakes_idioms: false,
        adds_zero_to_products: false,
        delays_loads: false,
        pastes_names: false,
    };

    /// NVIDIA's own driver.
    pub const NVIDIA: Self = Self {
        // Seen on 580.178: a wrong 16-bit byte swap, and a failure to compile a checked product.
        narrows_wrongly: true,
        // Seen on 580.178 and an H100: it fuses `a && b` with `a || b`, and where it then moves that
        // instruction to the uniform datapath (UPLOP3), the second result is always false.
        loses_uniform_logic: true,
        // Seen there too: it guards the instruction (REDUX) by a uniform condition, and encodes that as a lane's own.
        drops_lanes_from_sums: true,
        // Seen there too, in the machine code of `u64::saturating_sub`, whose high word was left unwritten. It only
        // looks for such patterns in a kernel that calls one of its routines, as for a quotient or a root.
        mistakes_idioms: true,
        ..Self::NONE
    };

    /// MoltenVK, which translates to Metal with SPIRV-Cross. All three show in that tool's output.
    pub const MOLTENVK: Self =
        Self { adds_zero_to_products: true, delays_loads: true, pastes_names: true, ..Self::NONE };

    /// Mesa's software driver, by its major version.
    pub const fn lavapipe(version: u32) -> Self {
        Self {
            // Reported of lavapipe after 22: it runs a load with a uniform address in a branch that is not taken.
            speculates_loads: version > 22,
            // Seen on lavapipe 22.3, with a release in a compare-exchange loop.
            fences_block: version < 26,
            // Seen on lavapipe 22.3, at 65,535 passes, and not on 26.2.
            limits_loops: version < 26,
            // Seen on lavapipe 22.3, where a loop over `Peekable::next_if` lost the item that ended it.
            overwrites_loop_results: version < 26,
            // Its stacks of masks have 80 entries, and the emitter needs a few.
            max_nesting: Some(76),
            // Seen on lavapipe 22.3, which took 7 s for two copies of 1 KiB.
            unrolls_slowly: true,
            // Seen on lavapipe 22.3, as LLVM's "Cannot select" for the addition of a float's bits.
            mistypes_atomics: version < 26,
            // Seen on lavapipe 22.3, where `x / 0.0` and `f32::INFINITY * 0.0` gave 0.
            folds_zeros: true,
            ..Self::NONE
        }
    }
}

impl Tuning {
    /// Runs each invocation as it was written.
    pub const fn plain(capabilities: &Capabilities) -> Self {
        let group_size = if capabilities.max_group_size >= 256 { 256 } else { 128 };
        Self {
            group_size,
            hidden_group_size: None,
            coarsening: 1,
            prefetches: false,
            reshapes_loops: false,
            tiles_ranges: false,
        }
    }

    /// For a GPU. Merging four invocations gains about a tenth on an H100's memory-bound kernels.
    pub const fn gpu(capabilities: &Capabilities) -> Self {
        Self { coarsening: 4, prefetches: true, reshapes_loops: true, tiles_ranges: true, ..Self::plain(capabilities) }
    }

    /// For a Vulkan driver that runs on the CPU.
    pub const fn software(capabilities: &Capabilities) -> Self {
        Self { coarsening: 4, ..Self::plain(capabilities) }
    }
}
