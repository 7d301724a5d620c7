// The tables that drive caller.c. The runtime's _tables.py has the same, fills them from the
// manifest, and owns all that they point to. A change here is one there, and one to both formats.

#include <stdint.h>

#include "python_abi.h"

#define TABLES_FORMAT 1

enum { BY_PYTHON, INTEGER, FLOAT, DOUBLE, ADDRESS, UNTYPED, STREAM, STRUCT, ARRAY, BOOL, VOID };

// A parameter, a member or a result.
typedef struct Slot {
  int64_t kind, offset, size;
  int64_t lowest, highest;
  int64_t align, is_written, takes_text;
  // Whether a pointer takes each dtype; a struct's names; and the plain path's packer.
  PyObject *dtypes, *names, *pack;
  int64_t count;
  const struct Slot *members;
} Slot;

typedef struct {
  void *data;
  int32_t device_type, device, dimensions, dtype;
  const int64_t *shape, *strides;
  uint64_t byte_offset;
} DLTensor;

// What is the same for every function. What belongs to a library is null until that is imported.
typedef struct {
  PyObject *none, *yes, *no, *modules, *cupy_name;
  PyObject *int_type, *bool_type, *float_type, *tuple_type, *list_type, *dict_type;
  PyObject *bytes_type, *str_type, *void_p_type;
  PyObject *numpy_array, *numpy_integers, *numpy_reals;
  PyObject *cupy_array, *cupy_pointer, *cupy_stream, *cupy_current_stream;
  PyObject *tensor, *parameter, *torch_stream, *torch_current_stream, *is_neg, *is_conj;
  PyObject *dispatch_modes, *is_grad_enabled, *mark_written, *locate_tensor;
  int (*read_tensor)(PyObject *, DLTensor *);
  int64_t tensor_device_type;
  PyObject *stream_handle;
  // The names of attributes.
  PyObject *data, *ptr, *device_id, *dtype, *c_contiguous, *array_struct, *value;
  PyObject *cuda_stream, *requires_grad;
} Known;

typedef struct {
  int64_t id;
  unsigned value[16];
} LaunchAttribute;

typedef struct {
  unsigned shape[6], shared_mem;
  void *stream;
  LaunchAttribute *attributes;
  unsigned count;
} LaunchConfig;

#define LAUNCH void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *

// The last two are null where the vendor has no such launch.
typedef struct {
  int (*current)(void **);
  int (*is_capturing)(void *, int *);
  int (*create_event)(void **, unsigned);
  int (*record_event)(void *, void *);
  int (*wait_for_event)(void *, void *, unsigned);
  int (*destroy_event)(void *);
  int (*launch)(LAUNCH, void **, void **);
  int (*launch_cooperative)(LAUNCH, void **);
  int (*launch_clusters)(const LaunchConfig *, void *, void **, void **);
} Driver;

// A device on which the plain path has made the call, and there loaded the kernel, if it is one.
typedef struct Place {
  const struct Place *next;
  const Driver *driver;
  void *context, *kernel;
  int64_t device, max_threads, max_shared, max_cluster;
} Place;

// One word of a host function's arguments, to its place in the frame. `shift` extends its sign.
typedef struct {
  int64_t source, target, shift;
} Move;

typedef struct {
  const Known *known;
  const Place *places;
  // As the members of a struct.
  Slot parameters;
  // The plain path; and what raises for a driver's status.
  PyObject *plain, *failed;
  // The rest is for a host function. guard.cc describes the frame.
  char *(*guard)(void *, int64_t *);
  void *function;
  int64_t returns, stack_words, move_count;
  const Move *moves;
  Slot result;
  PyObject *threw;
} Callee;
