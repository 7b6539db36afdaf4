#include "advice/source_loops.h"

/* A body is searched once for each loop around it, so deeper loops get no trip count. */
#define DEEPEST_COUNTED 16
#define MOST_DOUBLINGS 32

/* For each token of a body, by its distance from the first. */
struct outline {
    const struct token *first;
    uint32_t size;
    uint32_t *statement_end; /* of the statement that would begin there */
    uint32_t *statements_before, *loops_before;
};

/* for (i = start; i `comparison` limit; i `operation`= step) */
struct header {
    const struct token *counter, *comparison;
    int64_t start, limit, step;
    char operation;
};

static uint32_t position(const struct outline *outline, const struct token *token)
{
    return (uint32_t)MIN(token - outline->first, outline->size);
}

/* The bracket after `if`, `for`, `while` or `switch`; NULL after any other token. */
static const struct token *condition_of(const struct token *token)
{
    if (token->kind != TOKEN_WORD || !TOKEN_IS_ANY(token, "if", "for", "while", "switch"))
        return NULL;
    token += token_is(token + 1, "constexpr") ? 2 : 1;
    return token_opens(token, '(') ? token : NULL;
}

/* The `while` that ends a `do` is no loop of its own. */
static bool begins_loop(const struct token *token)
{
    return token_is(token, "do") ||
           (TOKEN_IS_ANY(token, "for", "while") && token_opens(token + 1, '(') &&
            (token_is(token, "for") || !token_is(token_after(token + 1), ";")));
}

/* Backwards, so that each end follows from later ones and nesting needs no recursion. */
static void find_statement_ends(struct arena *scratch, struct outline *outline)
{
    uint32_t size = outline->size, *ends = outline->statement_end;
    uint32_t *semicolon_end = NEW_ARRAY(scratch, uint32_t, (size_t)size + 1);

    ends[size] = semicolon_end[size] = size;
    for (uint32_t i = size; i-- > 0;) {
        const struct token *token = outline->first + i, *condition = condition_of(token);
        uint32_t after = position(outline, token_after(condition ? condition : token));

        semicolon_end[i] = token_is(token, ";")   ? i + 1
                           : token_is(token, "}") ? i
                                                  : semicolon_end[after];
        if (token_opens(token, '{'))
            ends[i] = after;
        else if (token_is(token, "do"))
            ends[i] = semicolon_end[ends[after]];
        else
            ends[i] = condition ? ends[after] : semicolon_end[i];
        if (token_is(token, "if") && ends[i] < size && token_is(outline->first + ends[i], "else"))
            ends[i] = ends[ends[i] + 1];
    }
}

static void count_statements(struct outline *outline)
{
    const struct token *header_end = outline->first;

    for (uint32_t i = 0; i < outline->size; i++) {
        const struct token *token = outline->first + i, *condition = condition_of(token);
        bool is_statement = token >= header_end && (condition || token_is(token, ";"));

        if (is_statement && condition)
            header_end = token_after(condition) + token_is(token_after(condition), ";");
        outline->statements_before[i + 1] = outline->statements_before[i] + is_statement;
        outline->loops_before[i + 1] = outline->loops_before[i] + begins_loop(token);
    }
}

static const struct token *find_before(const struct token *token, const struct token *end,
                                       const char *mark)
{
    for (int steps = 0; token < end && steps < MOST_STEPS; steps++, token = token_after(token))
        if (token_is(token, mark))
            return token;
    return NULL;
}

static bool read_step(struct header *header, const struct token *from, const struct token *to,
                      struct constants *constants)
{
    bool is_prefix = TOKEN_IS_ANY(from, "++", "--");
    const struct token *mark = is_prefix ? from : from + 1;

    if (to - from < 2 || !tokens_equal(header->counter, from + is_prefix))
        return false;
    header->operation = *mark->text.at;
    if (TOKEN_IS_ANY(mark, "++", "--")) {
        header->step = to - from == 2 ? 1 : UNKNOWN;
    } else if (TOKEN_IS_ANY(mark, "+=", "-=", "*=", "/=")) {
        header->step = constants_evaluate(constants, mark + 1, to);
    } else if (TOKEN_IS_ANY(mark, "<", ">") && TOKEN_IS_ANY(mark + 1, "<=", ">=")) {
        int64_t bits = constants_evaluate(constants, mark + 2, to);

        header->operation = token_is(mark, "<") ? '*' : '/';
        header->step = bits > 0 && bits < 31 ? INT64_C(1) << bits : UNKNOWN;
    }
    return header->step > 0;
}

static bool read_header(struct header *header, const struct token *bracket,
                        struct constants *constants)
{
    const struct token *end = bracket + bracket->partner;
    const struct token *first = find_before(bracket + 1, end, ";");
    const struct token *second = first ? find_before(first + 1, end, ";") : NULL;
    const struct token *equals = second ? find_before(bracket + 1, first, "=") : NULL;

    if (!equals || !tokens_equal(equals - 1, first + 1) ||
        TOKEN_IS_ANY(equals - 2, "float", "double") ||
        !TOKEN_IS_ANY(first + 2, "<", "<=", ">", ">=", "!="))
        return false;
    *header = (struct header){.counter = equals - 1,
                              .comparison = first + 2,
                              .start = constants_evaluate(constants, equals + 1, first),
                              .limit = constants_evaluate(constants, first + 3, second)};
    return header->start != UNKNOWN && header->limit != UNKNOWN &&
           read_step(header, second + 1, end, constants);
}

static bool goes_on(const struct header *header, int64_t value)
{
    if (value == header->limit)
        return TOKEN_IS_ANY(header->comparison, "<=", ">=");
    return *header->comparison->text.at != (value < header->limit ? '>' : '<');
}

/* How many steps of `step` start short of `distance`, which is positive. */
static int64_t steps_within(int64_t distance, int64_t step)
{
    return (distance + step - 1) / step;
}

static int64_t count_trips(const struct header *header)
{
    int64_t value = header->start, trips = 0;

    if (!goes_on(header, value))
        return 0;
    if (header->operation == '+' || header->operation == '-') {
        bool is_up = header->operation == '+';
        int64_t distance = is_up ? header->limit - value : value - header->limit;

        if (token_is(header->comparison, "!="))
            return distance > 0 && distance % header->step == 0 ? distance / header->step : UNKNOWN;
        if (*header->comparison->text.at != (is_up ? '<' : '>'))
            return UNKNOWN;
        return steps_within(distance + goes_on(header, header->limit), header->step);
    }
    for (; goes_on(header, value); trips++) {
        if (trips == MOST_DOUBLINGS || value < 0 || value > INT32_MAX)
            return UNKNOWN;
        value = header->operation == '*' ? value * header->step : value / header->step;
    }
    return trips;
}

static bool changes(const struct token *counter, const struct token *from, const struct token *to)
{
    for (const struct token *token = from; token < to; token++)
        if (tokens_equal(token, counter) && !TOKEN_IS_ANY(token - 1, ".", "->") &&
            (TOKEN_IS_ANY(token - 1, "++", "--") ||
             TOKEN_IS_ANY(token + 1, "++", "--", "=",
                          "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=") ||
             (TOKEN_IS_ANY(token + 1, "<", ">") && TOKEN_IS_ANY(token + 2, "<=", ">="))))
            return true;
    return false;
}

/* A directive, or else `_Pragma("unroll")`, an attribute or a macro such as PRAGMA_UNROLL. */
static bool has_pragma(const struct token *keyword)
{
    const struct token *last = keyword - 1, *first = last + MIN(last->partner, 0);

    if (keyword->follows_loop_pragma)
        return true;
    if (token_is(first, "("))
        first--;
    if (last - first > 16 || condition_of(first))
        return false;
    for (const struct token *token = first; token <= last && !token_is(first, "{"); token++)
        if (slice_find(token->text, "unroll") || slice_find(token->text, "UNROLL") ||
            slice_find(token->text, "clang loop"))
            return true;
    return false;
}

static struct source_loop describe(const struct outline *outline, const struct token *keyword,
                                   uint32_t depth, struct constants *constants)
{
    uint32_t body = position(outline, token_after(keyword + 1));
    uint32_t end = outline->statement_end[body];
    struct header header;

    constants_advance(constants, keyword);
    bool is_counted = depth <= DEEPEST_COUNTED && read_header(&header, keyword + 1, constants) &&
                      !changes(header.counter, outline->first + body, outline->first + end);
    return (struct source_loop){
        .line = keyword->line,
        .depth = depth,
        .statements = outline->statements_before[end] - outline->statements_before[body],
        .trips = is_counted ? count_trips(&header) : UNKNOWN,
        .is_innermost = outline->loops_before[end] == outline->loops_before[body],
        .has_pragma = has_pragma(keyword),
    };
}

struct source_loops loops_of_cpp(struct arena *arena, struct arena *scratch,
                                 const struct token *brace, struct constants *constants)
{
    size_t entries = (size_t)brace->partner;
    struct outline outline = {.first = brace + 1,
                              .size = (uint32_t)entries - 1,
                              .statement_end = NEW_ARRAY(scratch, uint32_t, entries),
                              .statements_before = NEW_ARRAY(scratch, uint32_t, entries),
                              .loops_before = NEW_ARRAY(scratch, uint32_t, entries)};
    struct source_loops loops = {0};
    VEC(uint32_t) open_ends = {0};

    find_statement_ends(scratch, &outline);
    count_statements(&outline);
    for (uint32_t i = 0; i < outline.size; i++) {
        const struct token *token = outline.first + i;

        if (!begins_loop(token))
            continue;
        while (open_ends.count > 0 && open_ends.items[open_ends.count - 1] <= i)
            open_ends.count--;
        *VEC_PUSH(scratch, &open_ends) = outline.statement_end[i];
        if (token_is(token, "for"))
            *VEC_PUSH(arena, &loops) = describe(&outline, token, open_ends.count, constants);
    }
    return loops;
}

/* Of a range with literal bounds. */
static int64_t count_range(const struct token *bracket)
{
    const struct token *from = bracket + 1, *end = bracket + bracket->partner;
    int64_t bounds[] = {0, 0, 1};
    size_t count = 0;

    while (from < end && count < COUNT_OF(bounds) && !token_is(from + 1, "=")) {
        const struct token *comma = find_before(from, end, ",");

        bounds[count] = constants_evaluate(NULL, from, comma ? comma : end);
        if (bounds[count++] == UNKNOWN)
            return UNKNOWN;
        from = comma ? comma + 1 : end;
    }
    if (count == 0 || bounds[2] == 0 || find_before(from, end, "step"))
        return UNKNOWN;
    int64_t distance = count == 1 ? bounds[0] : bounds[1] - bounds[0];
    return bounds[2] > 0 ? steps_within(MAX(distance, 0), bounds[2])
                         : steps_within(MAX(-distance, 0), -bounds[2]);
}

static struct source_loop describe_python(const struct token *keyword, const struct token *to,
                                          uint32_t depth)
{
    struct source_loop loop = {
        .line = keyword->line, .depth = depth, .trips = UNKNOWN, .is_innermost = true};
    const struct token *colon = find_before(keyword, to, ":");

    if (!colon)
        return loop;
    loop.statements = colon + 1 < to && !colon[1].indent;
    const struct token *bracket = colon - 1 + colon[-1].partner;
    if (token_opens(bracket, '(') && TOKEN_IS_ANY(bracket - 1, "range", "static_range")) {
        loop.trips = count_range(bracket);
        loop.has_pragma = token_is(bracket - 1, "static_range") ||
                          find_before(bracket + 1, colon, "loop_unroll_factor");
    }
    return loop;
}

struct source_loops loops_of_python(struct arena *arena, struct arena *scratch,
                                    const struct token *from, const struct token *to)
{
    struct open_loop {
        uint32_t indent, statements_before;
        uint32_t loop; /* NONE for a `while` */
    };
    struct source_loops loops = {0};
    VEC(struct open_loop) open = {0};
    uint32_t statements = 0;

    for (const struct token *token = from; token <= to; token++) {
        if (token < to && !token->indent)
            continue;
        while (open.count && (token == to || token->indent <= open.items[open.count - 1].indent)) {
            struct open_loop ended = open.items[--open.count];

            if (ended.loop != NONE)
                loops.items[ended.loop].statements += statements - ended.statements_before;
        }
        statements += !token_is(token, "else");
        if (token == to || !TOKEN_IS_ANY(token, "for", "while"))
            continue;
        if (open.count && open.items[open.count - 1].loop != NONE)
            loops.items[open.items[open.count - 1].loop].is_innermost = false;
        *VEC_PUSH(scratch, &open) = (struct open_loop){token->indent, statements,
                                                       token_is(token, "for") ? loops.count : NONE};
        if (token_is(token, "for"))
            *VEC_PUSH(arena, &loops) = describe_python(token, to, open.count);
    }
    return loops;
}
