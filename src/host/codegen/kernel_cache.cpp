#include "host/codegen/kernel_cache.h"

#include "host/codegen/generators.h"
#include "host/codegen/object_compiler.h"
#include "host/codegen/perf_map.h"
#include "runtime/thread_pool.h"
#include "tilewright/error.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include <atomic>
#include <future>
#include <mutex>

namespace tilewright::host {
namespace {

template <typename T> T unwrap(llvm::Expected<T> result) {
  if (!result)
    throw Error("could not load generated code: " + llvm::toString(result.takeError()));
  return std::move(*result);
}

uint64_t codeBytesOf(llvm::MemoryBufferRef object) {
  const auto file = unwrap(llvm::object::ObjectFile::createObjectFile(object));
  uint64_t bytes = 0;
  for (const llvm::object::SectionRef section : file->sections())
    bytes += section.isText() ? section.getSize() : 0;
  return bytes;
}

/// One function in the JIT.
struct Code {
  llvm::orc::ResourceTrackerSP tracker;
  llvm::orc::ExecutorAddr address;

  ~Code() {
    if (tracker)
      llvm::consumeError(tracker->remove());
  }
};

struct Cache {
  std::mutex mutex;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::map<std::string, std::weak_ptr<Code>> code;
  std::atomic<int64_t> generated = 0;

  /// Never destroyed, since programs may outlive static objects.
  static Cache &instance() {
    static auto *cache = new Cache;
    return *cache;
  }

  std::shared_ptr<Code> load(std::unique_ptr<llvm::MemoryBuffer> object, const std::string &name) {
    if (!jit)
      jit = unwrap(
          llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create());
    const uint64_t bytes = codeBytesOf(*object);
    auto loaded = std::make_shared<Code>();
    loaded->tracker = jit->getMainJITDylib().createResourceTracker();
    llvm::cantFail(jit->addObjectFile(loaded->tracker, std::move(object))); // Names are unique.
    loaded->address = unwrap(jit->lookup(name));
    nameInPerf(loaded->address.getValue(), bytes, name);
    return loaded;
  }
};

} // namespace

int64_t generatedKernels() { return Cache::instance().generated; }

void KernelBatch::request(const Nest &nest, const std::string &name, LoopFunction &function) {
  requests_.try_emplace(signatureOf(nest), Request{name, &nest})
      .first->second.functions.emplace_back(&function);
}

void KernelBatch::request(const Tile &tile, TileFunction &function) {
  const std::string name = signatureOf(tile);
  requests_.try_emplace(name, Request{name, tile}).first->second.functions.emplace_back(&function);
}

std::vector<std::shared_ptr<void>> KernelBatch::finish() {
  Cache &cache = Cache::instance();
  const std::scoped_lock lock(cache.mutex);
  std::erase_if(cache.code, [](const auto &entry) { return entry.second.expired(); });

  struct Job {
    const Request *request;
    std::weak_ptr<Code> *entry;
    std::shared_ptr<Code> code;
    std::string name;
    /// It carries an exception back from the worker.
    std::future<std::unique_ptr<llvm::MemoryBuffer>> object;
  };
  std::vector<Job> jobs;
  for (const auto &[signature, request] : requests_) {
    std::weak_ptr<Code> &entry =
        cache.code[message(machine_.lanes, '/', machine_.registers, '/', signature)];
    Job &job = jobs.emplace_back(Job{&request, &entry, entry.lock()});
    if (!job.code)
      job.name = message(request.name, '.', ++cache.generated);
  }

  auto compile = [&](const Job &job, std::optional<ObjectCompiler> &compiler) {
    if (!compiler)
      compiler.emplace(machine_);
    return compiler->compile([&](llvm::Module &module) {
      if (const auto *tile = std::get_if<Tile>(&job.request->source))
        generate(*tile, machine_, job.name, module);
      else
        generate(*std::get<const Nest *>(job.request->source), machine_, job.name, module);
    });
  };
  {
    const Team team;
    std::vector<std::optional<ObjectCompiler>> compilers(team.size());
    team.forEach(std::ssize(jobs), [&](int64_t task, int worker) {
      if (Job &job = jobs[task]; !job.code) {
        std::packaged_task work([&] { return compile(job, compilers[worker]); });
        job.object = work.get_future();
        work();
      }
    });
  }

  std::vector<std::shared_ptr<void>> loaded;
  for (Job &job : jobs) {
    if (!job.code)
      *job.entry = job.code = cache.load(job.object.get(), job.name);
    for (const auto &function : job.request->functions)
      std::visit([&]<typename F>(F *slot) { *slot = job.code->address.toPtr<F>(); }, function);
    loaded.push_back(std::move(job.code));
  }
  return loaded;
}

} // namespace tilewright::host
