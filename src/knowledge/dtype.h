/* The data types that a GPU's peaks are given for. */
#ifndef KNOWLEDGE_DTYPE_H
#define KNOWLEDGE_DTYPE_H

enum dtype {
    DTYPE_FP32,
    DTYPE_FP64,
    DTYPE_TF32,
    DTYPE_FP16,
    DTYPE_BF16,
    DTYPE_FP8,
    DTYPE_INT8,
    DTYPES
};

static inline const char *dtype_name(enum dtype dtype)
{
    static const char *const names[DTYPES] = {"fp32", "fp64", "tf32", "fp16",
                                              "bf16", "fp8",  "int8"};

    return names[dtype];
}

#endif
