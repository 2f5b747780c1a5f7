/* What qroll calls of torch's stable C interface, as of 2.10. Torch's own headers need C++. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The major version in the top byte, and the minor in the next. */
#define SHIM_VERSION UINT64_C(0x020A000000000000)

/* An integer, a double's bits or a handle. A stack of them owns its handles, and 0 is None. */
typedef uint64_t Value;
typedef struct TensorHandle *Tensor;
typedef struct ListHandle *List;
typedef struct LibraryHandle *Library;
typedef void Kernel(Value *stack, uint64_t argument_count, uint64_t result_count);

enum { DTYPE_QINT8 = 12, DTYPE_QUINT8 = 13, DTYPE_QINT32 = 14 };

/* Each gives 0 for success. */
int32_t aoti_torch_library_init_fragment(const char *space, const char *file, uint32_t line,
                                         Library *library);
int32_t aoti_torch_library_init_impl(const char *space, const char *backend, const char *file,
                                     uint32_t line, Library *library);
int32_t aoti_torch_library_def(Library library, const char *schema);
int32_t torch_library_impl(Library library, const char *name, Kernel *kernel, uint64_t version);
int32_t torch_call_dispatcher(const char *name, const char *overload, Value *stack,
                              uint64_t version);

int32_t aoti_torch_new_tensor_handle(Tensor tensor, Tensor *another);
int32_t aoti_torch_delete_tensor_object(Tensor tensor);
int32_t aoti_torch_get_dtype(Tensor tensor, int32_t *dtype);
int32_t aoti_torch_get_dim(Tensor tensor, int64_t *rank);
int32_t aoti_torch_get_sizes(Tensor tensor, int64_t **sizes);

int32_t torch_new_list_reserve_size(size_t size, List *list);
int32_t torch_list_push_back(List list, Value item);
int32_t torch_list_size(List list, size_t *size);
int32_t torch_list_get_item(List list, size_t index, Value *item);
int32_t torch_delete_list(List list);

/* Unless `holds`, it throws a C++ exception through its caller: Python's RuntimeError. */
void aoti_torch_check(bool holds, const char *function, const char *file, uint32_t line,
                      const char *message);
