#include "record/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

gpuscope_record_status gsr_error(gpuscope_record_error *error, gpuscope_record_status status,
                                 const char *format, ...)
{
    va_list values;

    if (!error)
        return status;
    error->status = status;
    error->system_error = 0;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    return status;
}

gpuscope_record_status gsr_system_error(gpuscope_record_error *error, int number,
                                        const char *action, const char *path)
{
    char room[128] = "";
#ifdef __GLIBC__
    const char *why = strerror_r(number, room, sizeof room);
#else
    const char *why = strerror_r(number, room, sizeof room) ? "unknown error" : room;
#endif

    gsr_error(error, GPUSCOPE_RECORD_WRITE_FAILED, "cannot %s %.350s: %s", action, path, why);
    if (error)
        error->system_error = number;
    return GPUSCOPE_RECORD_WRITE_FAILED;
}

size_t gsr_character(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)text;

    *code = *at;
    if (*at < 0x80)
        return 1;
    if (*at < 0xc0 || *at >= 0xf8)
        return 0;
    size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;

    *code &= 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3fu);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

bool gsr_is_utf8(const char *text)
{
    uint32_t code;

    for (size_t length; *text; text += length) {
        length = gsr_character(text, &code);
        if (!length)
            return false;
    }
    return true;
}

static bool is_space(uint32_t code)
{
    return (code >= 9 && code <= 13) || code == ' ' || code == 0x85 || code == 0xa0 ||
           code == 0x1680 || (code >= 0x2000 && code <= 0x200a) || code == 0x2028 ||
           code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}

bool gsr_is_blank(const char *text)
{
    uint32_t code;

    for (size_t length; text && *text; text += length) {
        length = gsr_character(text, &code);
        if (!length || !is_space(code))
            return false;
    }
    return true;
}

bool gsr_take(void *ours, size_t our_size, const void *theirs, size_t their_size, size_t least)
{
    memset(ours, 0, our_size);
    if (!theirs || their_size < least)
        return false;
    for (size_t i = our_size; i < their_size; i++)
        if (((const char *)theirs)[i])
            return false;
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return true;
}
