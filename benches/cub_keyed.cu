// Times CUB on the runs, segments and histograms of benches/speed, and checks its results.
#include <cub/cub.cuh>
#include <map>

#include "common/rows.cuh"

// A key is the same throughout its run.
__global__ void fill(unsigned *values, unsigned *keys, unsigned *bins, float *x, unsigned number, bool is_crowded) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = random_key(i);
    keys[i] = random_key(i / number);
    bins[i] = is_crowded ? 7 : values[i] % number;
    x[i] = (values[i] >> 8) / 16777216.0f;
}

// The same as `offsets` in speed/segments.rs.
std::vector<unsigned> offsets_of(const std::string &spread, Wide len) {
    auto length = [&](unsigned segment) -> Wide {
        if (spread == "half") return segment == 0 ? len / 2 : 8;
        if (spread == "power") return std::min((Wide(1) << 32) / (Wide(random_key(segment + 1)) + 1), Wide(1) << 25);
        if (spread == "random") return random_key(segment) % 2000;
        if (spread == "sparse") return segment % 64 == 63 ? 128 : 0;
        return std::atoll(spread.c_str());
    };
    std::vector<unsigned> offsets{0};
    while (offsets.back() < len) offsets.push_back(std::min(len, offsets.back() + length(offsets.size() - 1)));
    return offsets;
}

std::vector<unsigned> download(const unsigned *array, size_t len) {
    std::vector<unsigned> elements(len);
    check(cudaMemcpy(elements.data(), array, len * 4, cudaMemcpyDeviceToHost));
    return elements;
}

// No run's key equals the next one's, since `random_key` is a permutation.
bool are_run_keys(const unsigned *unique, unsigned count, unsigned run, unsigned len) {
    return count == (len + run - 1) / run && total<Wide>(count, [=] __device__(unsigned i) { return unique[i] != random_key(i); }) == 0;
}

bool are_run_sums(const unsigned *sums, unsigned run, unsigned len) {
    return total<Wide>((len + run - 1) / run, [=] __device__(unsigned i) {
        unsigned sum = 0;
        for (unsigned at = i * run; at < min(len, i * run + run); at++) sum += random_key(at);
        return sums[i] != sum;
    }) == 0;
}

bool are_running_sums(const unsigned *sums, unsigned run, unsigned len) {
    return total<Wide>(len, [=] __device__(unsigned i) { return sums[i] != (i % run ? sums[i - 1] : 0) + random_key(i); }) == 0;
}

// Each segment is in order, and has the sum of its keys' hashes.
bool are_sorted(const unsigned *sorted, const std::vector<unsigned> &offsets) {
    std::vector<unsigned> keys = download(sorted, offsets.back());
    for (size_t segment = 0; segment + 1 < offsets.size(); segment++) {
        unsigned balance = 0;
        for (unsigned at = offsets[segment]; at < offsets[segment + 1]; at++) balance += random_key(keys[at]) - random_key(random_key(at));
        if (balance || !std::is_sorted(keys.data() + offsets[segment], keys.data() + offsets[segment + 1])) return false;
    }
    return true;
}

template <class Bin> bool are_counts(const unsigned *counts, unsigned bins, unsigned len, Bin bin_of) {
    std::vector<unsigned> expected(bins);
    for (unsigned i = 0; i < len; i++) expected[bin_of(random_key(i))]++;
    return download(counts, bins) == expected;
}

double time_row(const Timer &timer, std::string word, unsigned len) {
    size_t slash = word.find('/');
    std::string name = word.substr(0, slash), spread = slash == word.npos ? "1" : word.substr(slash + 1);
    unsigned number = std::max(1, std::atoi(spread.c_str()));
    // Eight arrays of words, and then room for CUB's scratch memory.
    size_t bytes = size_t(len) * 16 + (1 << 29);
    unsigned *values;
    check(cudaMalloc(&values, size_t(len) * 32 + bytes));
    auto array = [&](size_t index) { return values + index * len; };
    unsigned *keys = array(1), *bins = array(2), *out = array(3), *sums = array(4), *offsets = array(6), *count = array(8) - 1;
    float *x = (float *)array(5);
    void *scratch = array(8);
    bool is_crowded = name == "histogram-crowded";
    fill<<<len / 256, 256>>>(values, keys, bins, x, number, is_crowded);

    using namespace cub;
    std::vector<unsigned> on_host = name == "sort-segments" ? offsets_of(spread, len) : std::vector<unsigned>{0, len};
    check(cudaMemcpy(offsets, on_host.data(), on_host.size() * 4, cudaMemcpyHostToDevice));
    int half = len / 2;
    for (int start : {0, half})
        if (name == "merge") check(DeviceRadixSort::SortKeys(scratch, bytes, values + start, keys + start, half));
    Row histogram = {[&] { check(DeviceHistogram::HistogramEven(scratch, bytes, bins, out, int(number + 1), 0u, number, int(len))); },
                     [&] { return are_counts(out, number, len, [&](unsigned key) { return is_crowded ? 7 : key % number; }); }};
    std::map<std::string, Row> rows = {
        {"dedup",
         {[&] { check(DeviceSelect::Unique(scratch, bytes, keys, out, count, len)); },
          [&] { return are_run_keys(out, first(count), number, len); }}},
        {"reduce-by-key",
         {[&] { check(DeviceReduce::ReduceByKey(scratch, bytes, keys, out, values, sums, count, cuda::std::plus<>(), len)); },
          [&] { return are_run_keys(out, first(count), number, len) && are_run_sums(sums, number, len); }}},
        {"scan-by-key",
         {[&] { check(DeviceScan::InclusiveSumByKey(scratch, bytes, keys, values, sums, len)); },
          [&] { return are_running_sums(sums, number, len); }}},
        {"merge",
         {[&] { check(DeviceMerge::MergeKeys(scratch, bytes, keys, half, keys + half, half, out)); },
          [&] { return are_sorted(out, on_host); }}},
        {"sort-segments",
         {[&] { check(DeviceSegmentedSort::StableSortKeys(scratch, bytes, values, out, len, on_host.size() - 1, offsets, offsets + 1)); },
          [&] { return are_sorted(out, on_host); }}},
        {"histogram", histogram},
        {"histogram-crowded", histogram},
        {"histogram-f32",
         {[&] { check(DeviceHistogram::HistogramEven(scratch, bytes, x, out, int(number + 1), 0.0f, 1.0f, int(len))); },
          [&] { return are_counts(out, number, len, [&](unsigned key) { return Wide(key >> 8) * number >> 24; }); }}},
    };
    double time = checked_time(timer, word, rows.at(name));
    check(cudaFree(values));
    return time;
}
