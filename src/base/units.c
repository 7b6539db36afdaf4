#include "base/units.h"

#include <inttypes.h>
#include <math.h>

/* Three significant digits, or all the whole ones. */
static const char *significant(struct arena *arena, double value, const char *unit)
{
    double size = fabs(value);

    return text_format(arena, "%.*f%s", (size < 99.95) + (size < 9.995), value, unit);
}

static const char *in_thousands(struct arena *arena, int64_t value, const char *const *units,
                                size_t count)
{
    double scaled_value = (double)value;
    size_t unit = 0;

    if (value == UNKNOWN)
        return "-";
    for (; fabs(scaled_value) >= 999.5 && unit + 1 < count; unit++)
        scaled_value /= 1000;
    if (unit == 0)
        return text_format(arena, "%" PRId64 "%s", value, units[0]);
    return significant(arena, scaled_value, units[unit]);
}

const char *units_time(struct arena *arena, int64_t ns)
{
    static const char *const units[] = {" ns", " µs", " ms", " s"};

    return ns == 0 ? "0" : in_thousands(arena, ns, units, COUNT_OF(units));
}

const char *units_bytes(struct arena *arena, int64_t bytes)
{
    static const char *const units[] = {" B", " kB", " MB", " GB", " TB", " PB"};

    return in_thousands(arena, bytes, units, COUNT_OF(units));
}

const char *units_count(struct arena *arena, int64_t count)
{
    if (count == UNKNOWN)
        return "-";
    if (count < 1000)
        return text_format(arena, "%" PRId64, count);
    return text_format(arena, "%s,%03d", units_count(arena, count / 1000), (int)(count % 1000));
}

const char *units_percent(struct arena *arena, double value)
{
    if (isnan(value))
        return "-";
    return value > 0 && value < 0.05 ? "<0.1%" : text_format(arena, "%.1f%%", value);
}

const char *units_rate(struct arena *arena, double gbps)
{
    if (isnan(gbps))
        return "-";
    return gbps < 0.1 ? significant(arena, gbps * 1000, " MB/s")
                      : significant(arena, gbps, " GB/s");
}

const char *units_speedup(struct arena *arena, double ratio)
{
    return isnan(ratio) ? "-" : significant(arena, ratio, "x");
}

const char *units_real(struct arena *arena, double value)
{
    if (isnan(value))
        return "-";
    return value >= 1000 && value < 1e18 ? units_count(arena, llround(value))
                                         : text_format(arena, "%.4g", value);
}

const char *units_counted(struct arena *arena, int64_t count, const char *noun)
{
    struct slice stem = slice_of(noun);
    const char *ending = count == 1 ? "" : "s";

    if (count != 1 && slice_ends(stem, "y") && !slice_ends(stem, "ay")) {
        stem.size--;
        ending = "ies";
    } else if (count != 1 && (slice_ends(stem, "ch") || slice_ends(stem, "s"))) {
        ending = "es";
    }
    return text_format(arena, "%s %.*s%s", units_count(arena, count), (int)stem.size, noun, ending);
}

static const char *parse_exponent(const char *at, int64_t *exponent)
{
    if ((*at | 0x20) != 'e')
        return at;
    const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
    int64_t size = 0;
    if (!is_digit(*digit))
        return at;
    for (; is_digit(*digit); digit++)
        size = MIN(size * 10 + (*digit - '0'), 1000);
    *exponent += at[1] == '-' ? -size : size;
    return digit;
}

/* The first `wanted` digits of [at, end), padded with zeros and rounded by the next one. */
static int64_t leading_digits(const char *at, const char *end, int64_t wanted)
{
    int64_t value = 0;

    for (; wanted >= 0; wanted--) {
        at += at < end && *at == '.';
        int digit = at < end ? *at++ - '0' : 0;

        if (wanted == 0)
            return value < INT64_MAX ? value + (digit >= 5) : value;
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return UNKNOWN;
    }
    return 0;
}

const char *units_parse_decimal(const char *text, int shift, int64_t *value)
{
    bool negative = *text == '-';
    const char *first = text + negative, *at = first;

    while (is_digit(*at))
        at++;
    int64_t wanted = at - first + shift;
    if (at == first && !(*at == '.' && is_digit(at[1])))
        return NULL;
    if (*at == '.')
        for (at++; is_digit(*at);)
            at++;
    const char *end = parse_exponent(at, &wanted);
    *value = leading_digits(first, at, wanted);
    if (negative && *value != UNKNOWN)
        *value = -*value;
    return end;
}

bool units_parse_time(struct slice text, int64_t *ns)
{
    static const struct {
        const char *name;
        int shift, times;
    } units[] = {{"ns", 0, 1}, {"us", 3, 1}, {"µs", 3, 1},  {"μs", 3, 1},
                 {"ms", 6, 1}, {"s", 9, 1},  {"min", 9, 60}};
    char number[64] = {0};

    *ns = 0;
    if (text.size == 0 || text.size >= sizeof number)
        return false;
    memcpy(number, text.at, text.size);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const char *unit = units_parse_decimal(number, units[i].shift, ns);

        if (unit && strcmp(unit + (*unit == ' '), units[i].name) == 0)
            return *ns >= 0 && !__builtin_mul_overflow(*ns, units[i].times, ns);
    }
    return strcmp(number, "0") == 0;
}
