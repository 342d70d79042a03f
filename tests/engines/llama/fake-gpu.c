// A ggml backend that calls itself a GPU and computes with the CPU's code, in a memory of its own.
//   FAKE_GPU_MIB       how much memory it has
//   FAKE_GPU_CLAIMS    how many times that it claims to have
//   FAKE_GPU_FAULT     "ptx": aborts as CUDA does under a driver that is too old; "absent": finds no device;
//                      "silent": skips its fourth graph and only logs that, as Metal does; "failing": computes no graph
//   FAKE_GPU_LOG       a file that gets a line each time that the backend is loaded
#include "ggml-backend-impl.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void ggml_log_internal(enum ggml_log_level level, const char *format, ...);

static struct ggml_backend_reg reg;
static struct ggml_backend_device device;
static struct ggml_backend_buffer_type memory;
static size_t used;
static void (*cpu_free)(ggml_backend_buffer_t);

static double setting(const char *name, double usual) { return getenv(name) ? atof(getenv(name)) : usual; }
static bool fault(const char *kind) { return getenv("FAKE_GPU_FAULT") && !strcmp(getenv("FAKE_GPU_FAULT"), kind); }
static size_t size(void) { return setting("FAKE_GPU_MIB", 4096) * (1 << 20); }
static ggml_backend_dev_t cpu(void) { return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU); }

static void release(ggml_backend_buffer_t buffer) { used -= buffer->size; cpu_free(buffer); }
static ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t bytes) {
    if (used + bytes > size()) {
        ggml_log_internal(GGML_LOG_LEVEL_ERROR, "allocating %zu bytes on device 0: cudaMalloc failed: out of memory\n", bytes);
        return NULL;
    }
    ggml_backend_buffer_t buffer = ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), bytes);
    // A GPU's memory holds whatever was there before.
    memset(ggml_backend_buffer_get_base(buffer), 0x3f, bytes);
    used += buffer->size;
    cpu_free = buffer->iface.free_buffer;
    buffer->iface.free_buffer = release;
    buffer->buft = type;
    return buffer;
}
static const char *memory_name(ggml_backend_buffer_type_t type) { return "Fake0"; }

static enum ggml_status abort_graph(ggml_backend_t backend, struct ggml_cgraph *graph) {
    ggml_log_internal(GGML_LOG_LEVEL_ERROR, "CUDA error: the provided PTX was compiled with an unsupported toolchain.\n");
    ggml_log_internal(GGML_LOG_LEVEL_ERROR, "  current device: 0, in function ggml_cuda_compute_forward\n");
    ggml_abort("ggml-cuda.cu", 111, "CUDA error");
}
static enum ggml_status (*cpu_compute)(ggml_backend_t, struct ggml_cgraph *);
static enum ggml_status skip_graph(ggml_backend_t backend, struct ggml_cgraph *graph) {
    static int graphs;
    if (fault("failing")) return GGML_STATUS_FAILED;
    if (++graphs != 4) return cpu_compute(backend, graph);
    ggml_log_internal(GGML_LOG_LEVEL_ERROR, "ggml_metal_synchronize: error: command buffer 0 failed with status 5\n");
    return GGML_STATUS_SUCCESS;
}
static ggml_backend_t start(ggml_backend_dev_t self, const char *params) {
    static ggml_guid own = {1};
    ggml_backend_t backend = ggml_backend_dev_init(cpu(), NULL);
    ((ggml_backend_set_n_threads_t)ggml_backend_reg_get_proc_address(cpu()->reg, "ggml_backend_set_n_threads"))(backend, 1);
    backend->guid = &own;
    backend->device = self;
    if (fault("ptx")) backend->iface.graph_compute = abort_graph;
    if (fault("silent") || fault("failing")) {
        cpu_compute = backend->iface.graph_compute;
        backend->iface.graph_compute = skip_graph;
    }
    return backend;
}
static const char *name(ggml_backend_dev_t self) { return "Fake0"; }
static const char *description(ggml_backend_dev_t self) { return "Fake GPU"; }
static void room(ggml_backend_dev_t self, size_t *free, size_t *total) {
    *total = size() * setting("FAKE_GPU_CLAIMS", 1);
    *free = *total - used;
}
static enum ggml_backend_dev_type type(ggml_backend_dev_t self) { return GGML_BACKEND_DEVICE_TYPE_GPU; }
static void properties(ggml_backend_dev_t self, struct ggml_backend_dev_props *out) {
    *out = (struct ggml_backend_dev_props){.name = name(self), .description = description(self), .type = type(self)};
    room(self, &out->memory_free, &out->memory_total);
}
static ggml_backend_buffer_type_t memory_of(ggml_backend_dev_t self) { return &memory; }
static bool computes(ggml_backend_dev_t self, const struct ggml_tensor *op) { return ggml_backend_dev_supports_op(cpu(), op); }
static bool reads(ggml_backend_dev_t self, ggml_backend_buffer_type_t type) { return type == &memory; }

static const char *reg_name(ggml_backend_reg_t self) { return "Fake"; }
static size_t count(ggml_backend_reg_t self) { return !fault("absent"); }
static ggml_backend_dev_t device_at(ggml_backend_reg_t self, size_t index) { return &device; }

ggml_backend_reg_t ggml_backend_init(void) {
    FILE *log = getenv("FAKE_GPU_LOG") ? fopen(getenv("FAKE_GPU_LOG"), "a") : NULL;
    if (log) fputs("loaded\n", log), fclose(log);
    memory.iface.get_name = memory_name;
    memory.iface.alloc_buffer = allocate;
    memory.iface.get_alignment = ggml_backend_cpu_buffer_type()->iface.get_alignment;
    memory.device = &device;
    device = (struct ggml_backend_device){
        .iface = {name, description, room, type, properties, start, memory_of, .supports_op = computes, .supports_buft = reads},
        .reg = &reg,
    };
    reg = (struct ggml_backend_reg){GGML_BACKEND_API_VERSION, {reg_name, count, device_at}};
    return &reg;
}
