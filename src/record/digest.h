/* SHA-256 (FIPS 180-4), for the gradient manifest. This library may not use libcrypto. */
#ifndef RECORD_DIGEST_H
#define RECORD_DIGEST_H

#include <stddef.h>
#include <stdint.h>

#define DIGEST_DIGITS 64

struct digest {
    uint32_t state[8];
    uint8_t block[64];
    uint64_t size;
};

struct digest gsr_digest_start(void);
void gsr_digest_add(struct digest *digest, const void *bytes, size_t size);
void gsr_digest_finish(struct digest *digest, char hex[DIGEST_DIGITS + 1]);

#endif
