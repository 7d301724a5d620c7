// The compiled caller: launches a kernel, or calls a host function, as the runtime's _launch.py and
// _host.py do. Whatever it is not sure of, a mistake included, it hands to them before it has had any
// effect. The runtime loads it with ctypes, so that it needs no file on disk and defines no module.

#include "caller_values.h"

// The stream to run on, and PyTorch's if that is another, with which order must then be kept.
typedef struct {
  void *ours, *theirs;
  bool differ;
} Streams;

// 0 and 1 are both the legacy default stream.
static bool is_default(void *stream) { return (uintptr_t)stream <= 1; }

static bool get_capturing(const Call *call, void *stream, int *capturing) {
  *capturing = 0;
  return is_default(stream) || !call->place->driver->is_capturing(stream, capturing);
}

static bool get_default_stream(const Call *call, PyObject *const *values, void *theirs, void **stream) {
  const Known *known = call->known;
  *stream = NULL;
  if (known->cupy_current_stream) {
    PyObject *current = call_for_device(call, known->cupy_current_stream, NULL);
    bool found = current && take_address(PyObject_GetAttr(current, known->ptr), stream);
    Py_DecRef(current);
    if (!found) return false;
  } else {
    PyObject *cupy = PyDict_GetItem(known->modules, known->cupy_name);
    if (cupy && cupy != known->none) return false;
  }
  if (*stream || !theirs) return true;
  bool has_tensor = false, has_array = false;
  for (int64_t i = 0; i < call->callee->parameters.count; i++) {
    has_tensor |= is_tensor(known, type_of(values[i]));
    has_array |= type_of(values[i]) == known->cupy_array;
  }
  int capturing = 0;
  if (has_tensor && has_array && !get_capturing(call, theirs, &capturing)) return false;
  if (has_tensor && (!has_array || capturing)) *stream = theirs;
  return true;
}

static bool get_streams(Call *call, PyObject *const *values, PyObject *given, Streams *streams) {
  const Known *known = call->known;
  PyObject *type = type_of(given);
  *streams = (Streams){0};
  if (!place_of(call)) return false;
  if (call->has_tensor &&
      !take_address(call_for_device(call, known->torch_current_stream, NULL), &streams->theirs))
    return false;
  int64_t handle;
  if (given == known->none) {
    if (!get_default_stream(call, values, streams->theirs, &streams->ours)) return false;
  } else if (type == known->int_type) {
    if (!get_integer(known, given, 0, INT64_MAX, &handle)) return false;
    streams->ours = (void *)handle;
  } else {
    PyObject *made = type == known->cupy_stream    ? PyObject_GetAttr(given, known->ptr)
                     : type == known->torch_stream ? PyObject_GetAttr(given, known->cuda_stream)
                     : PyObject_CallFunctionObjArgs(known->stream_handle, given, NULL);
    if (!take_address(made, &streams->ours)) return false;
  }
  if (!call->has_tensor || streams->ours == streams->theirs ||
      (is_default(streams->ours) && is_default(streams->theirs)))
    return true;
  // A captured launch runs at replay, and may not wait for work outside its graph.
  int capturing;
  if (!get_capturing(call, streams->ours, &capturing)) return false;
  streams->differ = !capturing;
  return true;
}

static int wait_for(const Driver *driver, void *waiter, void *producer) {
  enum { NO_TIMING = 2 };
  void *event;
  int status = driver->create_event(&event, NO_TIMING);
  if (status) return status;
  if (!(status = driver->record_event(event, producer)))
    status = driver->wait_for_event(waiter, event, 0);
  driver->destroy_event(event);
  return status;
}

// The last check, and the first effect.
static bool mark_written(const Call *call) {
  const Known *known = call->known;
  return !call->written ||
         is(PyObject_CallFunctionObjArgs(known->mark_written, call->written, NULL), known->none);
}

static PyObject *decline(const Call *call, PyObject *const *arguments, Py_ssize_t count) {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
  PyErr_Clear();
  PyObject *tuple = PyTuple_New(count);
  if (!tuple) return NULL;
  for (Py_ssize_t i = 0; i < count; i++) {
    Py_IncRef(arguments[i]);
    PyTuple_SetItem(tuple, i, arguments[i]);
  }
  PyObject *result = PyObject_CallObject(call->callee->plain, tuple);
  Py_DecRef(tuple);
  return result;
}

static PyObject *call_with(PyObject *function, PyObject *made) {
  PyObject *result = made ? PyObject_CallFunctionObjArgs(function, made, NULL) : NULL;
  Py_DecRef(made);
  return result;
}

static Call start(PyObject *self, bool is_host) {
  const Callee *callee = PyLong_AsVoidPtr(PyTuple_GetItem(self, 0));
  return (Call){.callee = callee, .known = callee->known, .is_host = is_host};
}

// An empty grid is declined too.
static bool get_sizes(const Known *known, PyObject *value, const int64_t *limits, unsigned *sizes) {
  int64_t found[3] = {1, 1, 1};
  PyObject *type = type_of(value);
  bool fits;
  if (type == known->tuple_type || type == known->list_type) {
    PyObject *items = PySequence_Tuple(value);
    Py_ssize_t count = items ? PyTuple_Size(items) : 0;
    fits = 1 <= count && count <= 3;
    for (int i = 0; fits && i < count; i++)
      fits = get_integer(known, PyTuple_GetItem(items, i), 1, limits[i], found + i);
    Py_DecRef(items);
  } else {
    fits = get_integer(known, value, 1, limits[0], found);
  }
  for (int i = 0; i < 3; i++) sizes[i] = found[i];
  return fits;
}

enum { GRID, BLOCK, SHARED_MEM, GIVEN_STREAM, COOPERATIVE, CLUSTER };

// For a cluster, this fills the first of the config's attributes, and counts it.
static bool get_config(const Call *call, PyObject *const *options, LaunchConfig *config) {
  static const int64_t max_grid[] = {INT32_MAX, 65535, 65535}, max_block[] = {1024, 1024, 64};
  const Known *known = call->known;
  const Place *place = call->place;
  unsigned *grid = config->shape, *block = grid + 3, *cluster = config->attributes->value;
  int64_t shared_mem;
  if (!get_sizes(known, options[GRID], max_grid, grid) ||
      !get_sizes(known, options[BLOCK], max_block, block) ||
      block[0] * block[1] * block[2] > place->max_threads ||
      !get_integer(known, options[SHARED_MEM], 0, place->max_shared, &shared_mem))
    return false;
  config->shared_mem = shared_mem;
  if (options[COOPERATIVE] != known->no &&
      (options[COOPERATIVE] != known->yes || !place->driver->launch_cooperative))
    return false;
  if (options[CLUSTER] == known->none) return true;
  config->count = 1;
  return place->driver->launch_clusters && get_sizes(known, options[CLUSTER], max_grid, cluster) &&
         (int64_t)cluster[0] * cluster[1] * cluster[2] <= place->max_cluster &&
         !(grid[0] % cluster[0] || grid[1] % cluster[1] || grid[2] % cluster[2]);
}

static int enqueue(const Place *place, LaunchConfig *config, bool is_cooperative, void **table) {
  const Driver *driver = place->driver;
  const unsigned *n = config->shape;
  if (config->count) {
    config->count += is_cooperative;
    return driver->launch_clusters(config, place->kernel, table, NULL);
  }
  if (is_cooperative)
    return driver->launch_cooperative(place->kernel, n[0], n[1], n[2], n[3], n[4], n[5],
                                      config->shared_mem, config->stream, table);
  return driver->launch(place->kernel, n[0], n[1], n[2], n[3], n[4], n[5], config->shared_mem,
                        config->stream, table, NULL);
}

// Takes the kernel's arguments, then the six options.
static PyObject *launch(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
  enum { CLUSTER_DIMENSION = 4, IS_COOPERATIVE = 2 };
  Call call = start(self, false);
  const Slot *parameters = &call.callee->parameters;
  PyObject *const *options = arguments + parameters->count;
  LaunchAttribute attributes[] = {{CLUSTER_DIMENSION, {0}}, {IS_COOPERATIVE, {1}}};
  LaunchConfig config = {.attributes = attributes};
  Streams streams;
  int64_t packed[parameters->size / 8 + 1];
  void *table[parameters->count + 1];
  memset(packed, 0, sizeof packed);

  bool fits = place_of(&call) && get_config(&call, options, &config);
  for (int64_t i = 0; fits && i < parameters->count; i++) {
    table[i] = (char *)packed + parameters->members[i].offset;
    fits = pack(&call, parameters->members + i, arguments[i], table[i]);
  }
  fits = fits && get_streams(&call, arguments, options[GIVEN_STREAM], &streams) && mark_written(&call);
  Py_DecRef(call.written);
  if (!fits) return decline(&call, arguments, count);

  const Driver *driver = call.place->driver;
  bool is_cooperative = options[COOPERATIVE] == call.known->yes;
  config.stream = streams.ours;
  PyThreadState *thread = PyEval_SaveThread();
  int status = streams.differ ? wait_for(driver, streams.ours, streams.theirs) : 0;
  if (!status) status = enqueue(call.place, &config, is_cooperative, table);
  if (!status && streams.differ) status = wait_for(driver, streams.theirs, streams.ours);
  PyEval_RestoreThread(thread);
  if (status) return call_with(call.callee->failed, PyLong_FromLongLong(status));
  Py_IncRef(call.known->none);
  return call.known->none;
}

static bool bind(const Call *call, PyObject *positional, PyObject *named, PyObject **values) {
  const Slot *parameters = &call->callee->parameters;
  Py_ssize_t given = PyTuple_Size(positional), unused = PyDict_Size(named);
  for (int64_t i = 0; i < parameters->count; i++) {
    if (i < given)
      values[i] = PyTuple_GetItem(positional, i);
    else if (unused && (values[i] = PyDict_GetItem(named, PyTuple_GetItem(parameters->names, i))))
      unused--;
    else if (i == parameters->count - 1 && parameters->members[i].kind == STREAM)
      values[i] = call->known->none;
    else
      return false;
  }
  return given <= parameters->count && !unused;
}

static bool pack_host(Call *call, PyObject *const *values, char *packed, Streams *streams) {
  const Slot *parameters = &call->callee->parameters, *members = parameters->members;
  for (int64_t i = 0; i < parameters->count; i++)
    if (members[i].kind != STREAM && !pack(call, members + i, values[i], packed + members[i].offset))
      return false;
  // Order is kept with the first stream, so it comes last.
  bool has_stream = false;
  for (int64_t i = parameters->count - 1; i >= 0; i--) {
    if (members[i].kind != STREAM) continue;
    if (!get_streams(call, values, values[i], streams)) return false;
    memcpy(packed + members[i].offset, &streams->ours, sizeof streams->ours);
    has_stream = true;
  }
  return has_stream || !call->has_tensor || get_streams(call, values, call->known->none, streams);
}

static PyObject *result_of(const Call *call, const int64_t *words) {
  const Slot *result = &call->callee->result;
  union {
    uint64_t bits;
    float single;
    double real;
  } word = {words[0]};
  int shift = 64 - 8 * result->size;
  switch (result->kind) {
  case VOID:
    Py_IncRef(call->known->none);
    return call->known->none;
  case BOOL:
    return PyBool_FromLong(word.bits & 0xff);
  case INTEGER:
    return result->lowest ? PyLong_FromLongLong((int64_t)(word.bits << shift) >> shift)
                          : PyLong_FromUnsignedLongLong(word.bits << shift >> shift);
  case FLOAT:
    return PyFloat_FromDouble(word.single);
  case DOUBLE:
    return PyFloat_FromDouble(word.real);
  }
  return call_with(result->pack, PyBytes_FromStringAndSize((const char *)words, result->size));
}

// Takes a tuple and a dict of the function's arguments.
static PyObject *call_host(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
  enum { RETURNS, STACK_WORDS, RESULT, STACK = 18 };
  Call call = start(self, true);
  const Callee *callee = call.callee;
  Streams streams = {0};
  PyObject *values[callee->parameters.count + 1];
  int64_t packed[callee->parameters.size / 8 + 1], frame[STACK + callee->stack_words];
  memset(packed, 0, sizeof packed);

  bool fits = bind(&call, arguments[0], arguments[1], values) &&
              pack_host(&call, values, (char *)packed, &streams) && mark_written(&call);
  Py_DecRef(call.written);
  if (!fits) return decline(&call, arguments, count);

  frame[RETURNS] = callee->returns;
  frame[STACK_WORDS] = callee->stack_words;
  for (const Move *move = callee->moves; move < callee->moves + callee->move_count; move++)
    frame[move->target] = (int64_t)((uint64_t)packed[move->source] << move->shift) >> move->shift;
  char *thrown = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  int status = streams.differ ? wait_for(call.place->driver, streams.ours, streams.theirs) : 0;
  if (!status) thrown = callee->guard(callee->function, frame);
  if (!status && streams.differ) status = wait_for(call.place->driver, streams.theirs, streams.ours);
  PyEval_RestoreThread(thread);
  if (thrown) return call_with(callee->threw, PyLong_FromUnsignedLongLong((uintptr_t)thrown));
  if (status) return call_with(callee->failed, PyLong_FromLongLong(status));
  return result_of(&call, frame + RESULT);
}

const int pants_gpu_tables_format = TABLES_FORMAT;

// `self` is a tuple of a Callee's address, and of whatever keeps that alive.
PyObject *pants_gpu_caller(PyObject *self, int is_host) {
  static PyMethodDef methods[] = {
      {"launch", (PyCFunction)(void (*)(void))launch, METH_FASTCALL, NULL},
      {"call_host", (PyCFunction)(void (*)(void))call_host, METH_FASTCALL, NULL},
  };
  return PyCMethod_New(methods + is_host, self, NULL, NULL);
}
