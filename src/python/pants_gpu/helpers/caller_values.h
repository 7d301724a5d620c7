// Checks and packs arguments for caller.c. A function here gives false to decline the call, which
// the plain Python path then makes. So this words no error, and must accept nothing that that refuses.

#include <stdbool.h>
#include <string.h>

#include "caller.h"

typedef struct {
  const Callee *callee;
  const Known *known;
  const Place *place;
  // A list of the tensors that are written to, or null.
  PyObject *written;
  bool has_tensor, is_host;
} Call;

// Each object that this file keeps the type of holds that type alive.
static PyObject *type_of(PyObject *value) {
  PyObject *type = PyObject_Type(value);
  Py_DecRef(type);
  return type;
}

// These three take over a new reference, or null after an error.
static bool is(PyObject *made, PyObject *wanted) {
  Py_DecRef(made);
  return made == wanted;
}

static bool take_address(PyObject *made, void **address) {
  *address = made ? PyLong_AsVoidPtr(made) : NULL;
  Py_DecRef(made);
  return *address || !PyErr_Occurred();
}

static bool take_equal(PyObject *made, int64_t wanted) {
  void *number;
  return take_address(made, &number) && (intptr_t)number == wanted;
}

static bool is_among(PyObject *type, PyObject *types) {
  return types && PySet_Contains(types, type) == 1;
}

static bool get_integer(const Known *known, PyObject *value, int64_t lowest, int64_t highest,
                        int64_t *number) {
  PyObject *type = type_of(value);
  if (type != known->int_type && type != known->bool_type && !is_among(type, known->numpy_integers))
    return false;
  int overflows;
  *number = PyLong_AsLongLongAndOverflow(value, &overflows);
  return !overflows && lowest <= *number && *number <= highest;
}

static bool get_real(const Known *known, PyObject *value, double *number) {
  PyObject *type = type_of(value);
  if (type != known->float_type && type != known->int_type && !is_among(type, known->numpy_reals))
    return false;
  *number = PyFloat_AsDouble(value);
  return *number != -1 || !PyErr_Occurred();
}

// A thread with no context has no place, and the plain path gives it one.
static const Place *place_of(Call *call) {
  const Place *place = call->callee->places;
  void *context = NULL;
  if (call->place || !place || place->driver->current(&context)) return call->place;
  while (place && place->context != context) place = place->next;
  return call->place = place;
}

static bool takes_dtype(const Call *call, const Slot *slot, PyObject *array) {
  PyObject *dtype = PyObject_GetAttr(array, call->known->dtype);
  bool takes = dtype && (PyDict_GetItem(slot->dtypes, dtype) ||
                         is(PyObject_GetItem(slot->dtypes, dtype), call->known->yes));
  Py_DecRef(dtype);
  return takes;
}

static bool cupy_address(Call *call, PyObject *array, void **address) {
  const Known *known = call->known;
  if (!place_of(call) || !is(PyObject_GetAttr(array, known->c_contiguous), known->yes)) return false;
  PyObject *data = PyObject_GetAttr(array, known->data);
  bool fits = data && take_address(PyObject_GetAttr(data, known->ptr), address) &&
              (!*address || take_equal(PyObject_GetAttr(data, known->device_id), call->place->device));
  Py_DecRef(data);
  return fits;
}

static bool numpy_address(const Call *call, const Slot *slot, PyObject *array, void **address) {
  enum { CONTIGUOUS = 0x1, NATIVE = 0x200, WRITABLE = 0x400 };
  int wanted = CONTIGUOUS | NATIVE | (slot->is_written ? WRITABLE : 0);
  PyObject *capsule = PyObject_GetAttr(array, call->known->array_struct);
  const struct {
    int two, dimensions;
    char kind;
    int itemsize, flags;
    void *shape, *strides, *data;
  } *view = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
  bool fits = view && (view->flags & wanted) == wanted;
  if (fits) *address = view->data;
  Py_DecRef(capsule);
  return fits;
}

static bool says_no(const Known *known, PyObject *method, PyObject *tensor) {
  return is(PyObject_CallFunctionObjArgs(method, tensor, NULL), known->no);
}

static bool read_tensor(const Call *call, PyObject *tensor, void **address) {
  enum { COMPLEX = 5 };
  const Known *known = call->known;
  DLTensor view;
  if (known->read_tensor(tensor, &view) || view.device_type != known->tensor_device_type ||
      view.device != call->place->device)
    return false;
  int64_t count = 1;
  bool is_dense = true;
  for (int axis = view.dimensions - 1; axis >= 0; axis--) {
    is_dense &= !view.strides || view.shape[axis] == 1 || view.strides[axis] == count;
    count *= view.shape[axis];
  }
  *address = (char *)view.data + view.byte_offset;
  return (!count || is_dense) && says_no(known, known->is_neg, tensor) &&
         ((view.dtype & 0xff) != COMPLEX || says_no(known, known->is_conj, tensor));
}

static PyObject *call_for_device(const Call *call, PyObject *function, PyObject *more) {
  PyObject *device = PyLong_FromLongLong(call->place->device);
  PyObject *made = device ? PyObject_CallFunctionObjArgs(function, device, more, NULL) : NULL;
  Py_DecRef(device);
  return made;
}

static bool tensor_address(Call *call, const Slot *slot, PyObject *tensor, void **address) {
  const Known *known = call->known;
  if (!place_of(call)) return false;
  // Under a dispatch mode, the call may have to be recorded and not made.
  if (!call->has_tensor && !take_equal(PyObject_CallNoArgs(known->dispatch_modes), 0)) return false;
  call->has_tensor = true;
  if (known->read_tensor && !read_tensor(call, tensor, address)) return false;
  // An address this low may be only an offset, into memory that has been freed.
  if ((uintptr_t)*address < 1ull << 40 &&
      !take_address(call_for_device(call, known->locate_tensor, tensor), address))
    return false;
  if (!slot->is_written) return true;
  if (!is(PyObject_GetAttr(tensor, known->requires_grad), known->no) &&
      (PyErr_Occurred() || !is(PyObject_CallNoArgs(known->is_grad_enabled), known->no)))
    return false;
  if (!call->written) call->written = PyList_New(0);
  return call->written && !PyList_Append(call->written, tensor);
}

static bool is_tensor(const Known *known, PyObject *type) {
  return type == known->tensor || type == known->parameter;
}

static bool get_address(Call *call, const Slot *slot, PyObject *value, void **address) {
  const Known *known = call->known;
  PyObject *type = type_of(value);
  Py_ssize_t size;
  bool found;
  *address = NULL;
  if (type == known->cupy_array) {
    found = cupy_address(call, value, address);
  } else if (is_tensor(known, type)) {
    found = tensor_address(call, slot, value, address);
  } else if (type == known->numpy_array) {
    found = call->is_host && numpy_address(call, slot, value, address);
  } else if (type == known->void_p_type) {
    PyObject *number = PyObject_GetAttr(value, known->value);
    return number == known->none ? is(number, known->none) : take_address(number, address);
  } else if (type == known->cupy_pointer) {
    return place_of(call) && take_address(PyObject_GetAttr(value, known->ptr), address);
  } else if (type == known->str_type) {
    return slot->takes_text && (*address = (void *)PyUnicode_AsUTF8AndSize(value, &size));
  } else if (type == known->bytes_type) {
    return slot->takes_text && !PyBytes_AsStringAndSize(value, (char **)address, &size);
  } else {
    return value == known->none;
  }
  return found && !((uintptr_t)*address & (slot->align - 1)) && takes_dtype(call, slot, value);
}

static bool copy_bytes(const Slot *slot, PyObject *bytes, char *out) {
  char *content;
  Py_ssize_t size;
  if (!bytes || PyBytes_AsStringAndSize(bytes, &content, &size) || size != slot->size) return false;
  memcpy(out, content, size);
  return true;
}

static bool pack(Call *call, const Slot *slot, PyObject *value, char *out);

static bool pack_sequence(Call *call, const Slot *slot, PyObject *sequence, char *out) {
  PyObject *items = PySequence_Tuple(sequence);
  bool fits = items && PyTuple_Size(items) == slot->count;
  for (int64_t i = 0; fits && i < slot->count; i++) {
    const Slot *member = slot->members + (slot->kind == STRUCT ? i : 0);
    int64_t offset = slot->kind == STRUCT ? member->offset : i * member->size;
    fits = pack(call, member, PyTuple_GetItem(items, i), out + offset);
  }
  Py_DecRef(items);
  return fits;
}

static bool pack_dict(Call *call, const Slot *slot, PyObject *dict, char *out) {
  bool fits = PyDict_Size(dict) == slot->count;
  for (int64_t i = 0; fits && i < slot->count; i++) {
    PyObject *item = PyObject_GetItem(dict, PyTuple_GetItem(slot->names, i));
    fits = item && pack(call, slot->members + i, item, out + slot->members[i].offset);
    Py_DecRef(item);
  }
  return fits;
}

static bool pack(Call *call, const Slot *slot, PyObject *value, char *out) {
  const Known *known = call->known;
  int64_t integer;
  double real;
  void *address;
  PyObject *type;
  switch (slot->kind) {
  case INTEGER:
  case UNTYPED:
    if (get_integer(known, value, slot->lowest, slot->highest, &integer))
      return memcpy(out, &integer, slot->size);
    if (slot->kind == INTEGER) break;
    // Falls through.
  case ADDRESS:
    return get_address(call, slot, value, &address) && memcpy(out, &address, sizeof address);
  case FLOAT:
    if (get_real(known, value, &real) && __builtin_isfinite((float)real))
      return memcpy(out, &(float){real}, sizeof(float));
    break;
  case DOUBLE:
    if (get_real(known, value, &real)) return memcpy(out, &real, sizeof real);
    break;
  case STRUCT:
  case ARRAY:
    type = type_of(value);
    if (type == known->tuple_type || type == known->list_type)
      return pack_sequence(call, slot, value, out);
    if (type == known->dict_type && slot->kind == STRUCT) return pack_dict(call, slot, value, out);
    if (type == known->bytes_type) return copy_bytes(slot, value, out);
  }
  // What is left holds no array, such as a half float, a union or a texture.
  if (PyErr_Occurred()) return false;
  PyObject *bytes = PyObject_CallFunctionObjArgs(slot->pack, value, NULL);
  bool fits = copy_bytes(slot, bytes, out);
  Py_DecRef(bytes);
  return fits;
}
