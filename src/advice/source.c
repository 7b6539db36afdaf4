/* Reads each file of a folder, and joins what they hold. */
#include "advice/source_file.h"
#include "advice/source_tree.h"

#define MOST_FINDINGS 1000000

struct folder_job {
    struct arena *arena;
    struct source_scan *scan;
    const struct control *control;
};

const char *language_name(enum language language)
{
    static const char *const names[LANGUAGES] = {"Unknown", "CUDA", "HIP", "OpenCL", "Triton"};

    return names[language];
}

static const char *keep(struct scanner *scanner, struct slice text)
{
    uint32_t id = strings_add(scanner->arena, &scanner->texts, text);

    return scanner->texts.items[id].at;
}

static bool has_room(struct scanner *scanner)
{
    scanner->scan->is_truncated |= ++scanner->findings > MOST_FINDINGS;
    return scanner->findings <= MOST_FINDINGS;
}

struct source_site *source_add_site(const struct source_file *file, enum site_type type,
                                    struct slice name, struct slice scope, uint32_t line)
{
    struct scanner *scanner = file->scanner;

    if (!has_room(scanner))
        return NULL;
    struct source_site site = {.name = keep(scanner, name),
                               .scope = keep(scanner, scope),
                               .file = file->path,
                               .line = line,
                               .type = type,
                               .language = file->language};
    struct source_site *added = VEC_PUSH(scanner->arena, &scanner->scan->sites);
    *added = site;
    return added;
}

void source_add_call(const struct source_file *file, enum habit habit, struct slice name,
                     uint32_t line, enum language language)
{
    struct scanner *scanner = file->scanner;

    if (has_room(scanner))
        *VEC_PUSH(scanner->arena, &scanner->scan->habits[habit]) =
            (struct source_call){keep(scanner, name), file->path, line, language};
}

/* Drops what only looked like a Triton launch, and the Triton functions that are helpers: called
 * by other Triton code, and never launched. */
static void settle_triton(struct scanner *scanner)
{
    struct source_scan *scan = scanner->scan;
    struct strings defined = {0}, launched = {0};
    uint32_t kept = 0;

    for (uint32_t i = 0; i < scan->sites.count; i++) {
        const struct source_site *site = &scan->sites.items[i];

        if (site->language == LANGUAGE_TRITON)
            strings_add(scanner->arena, site_is_definition(site) ? &defined : &launched,
                        slice_of(site->name));
    }
    for (uint32_t i = 0; i < scan->sites.count; i++) {
        const struct source_site *site = &scan->sites.items[i];
        struct slice name = slice_of(site->name);

        if (site->language != LANGUAGE_TRITON ||
            (strings_find(&defined, name) != NONE &&
             (strings_find(&launched, name) != NONE ||
              strings_find(&scanner->triton_calls, name) == NONE)))
            scan->sites.items[kept++] = *site;
    }
    scan->sites.count = kept;
}

static enum language commonest(const int64_t counts[LANGUAGES])
{
    enum language best = LANGUAGE_CUDA;

    for (enum language language = best; language < LANGUAGES; language++)
        best = counts[language] > counts[best] ? language : best;
    return counts[best] > 0 ? best : LANGUAGE_UNKNOWN;
}

/* A kernel reads the same in CUDA and in HIP. Where its file does not tell, the folder does. */
static void settle_languages(struct scanner *scanner)
{
    struct source_scan *scan = scanner->scan;
    int64_t hip = scanner->api_calls[LANGUAGE_HIP] + scan->roctx_markers;
    int64_t cuda = scanner->api_calls[LANGUAGE_CUDA] + scan->nvtx_markers;
    enum language usual = hip > cuda ? LANGUAGE_HIP : LANGUAGE_CUDA;
    int64_t definitions[LANGUAGES] = {0}, launches[LANGUAGES] = {0};

    for (uint32_t i = 0; i < scan->sites.count; i++) {
        struct source_site *site = &scan->sites.items[i];

        site->language = site->language ? site->language : usual;
        (site_is_definition(site) ? definitions : launches)[site->language]++;
        scan->uses[site->language] = true;
    }
    if (!scanner->first_launch.language)
        scanner->first_launch.language = usual;
    scan->model = commonest(definitions) ? commonest(definitions)
                  : commonest(launches)  ? commonest(launches)
                                         : commonest(scanner->api_calls);
    if (scan->model == LANGUAGE_CUDA || scan->model == LANGUAGE_HIP)
        scan->vendor = scan->model == LANGUAGE_HIP ? VENDOR_AMD : VENDOR_NVIDIA;
    else if (hip != cuda)
        scan->vendor = hip > cuda ? VENDOR_AMD : VENDOR_NVIDIA;
}

static int compare_sites(const void *left, const void *right)
{
    const struct source_site *a = left, *b = right;
    int by_file = a->file == b->file ? 0 : strcmp(a->file, b->file);

    return by_file              ? by_file
           : a->line != b->line ? COMPARE(a->line, b->line)
           : a->type != b->type ? COMPARE(a->type, b->type)
           : a->name != b->name ? strcmp(a->name, b->name)
                                : strcmp(a->scope, b->scope);
}

static int compare_skipped(const void *a, const void *b)
{
    return strcmp(((const struct skipped_file *)a)->file, ((const struct skipped_file *)b)->file);
}

void source_conclude(struct scanner *scanner)
{
    struct source_scan *scan = scanner->scan;

    settle_triton(scanner);
    settle_languages(scanner);
    if (scanner->first_launch.file && !scanner->uses_streams)
        *VEC_PUSH(scanner->arena, &scan->habits[HABIT_DEFAULT_STREAM]) = scanner->first_launch;
    VEC_SORT(&scan->sites, compare_sites);
    VEC_SORT(&scan->skipped, compare_skipped);
    source_index(scanner->arena, scan);
}

static void read_file(struct scanner *scanner, const struct source_tree *tree,
                      const struct tree_file *entry, bool is_learning)
{
    struct source_file file = {.scanner = scanner,
                               .scratch = arena_child(scanner->arena),
                               .path = entry->path,
                               .language = entry->language};
    enum skip_reason reason = SKIP_OVER_LIMIT;
    bool is_read = scanner->findings <= MOST_FINDINGS &&
                   tree_read(file.scratch, tree, entry, &file.text, &reason);

    if (is_learning) {
        if (is_read)
            source_learn_header(&file);
    } else if (is_read) {
        (entry->language == LANGUAGE_TRITON ? source_read_python : source_read_cpp)(&file);
        scanner->scan->files_scanned++;
    } else {
        *VEC_PUSH(scanner->arena, &scanner->scan->skipped) =
            (struct skipped_file){entry->path, reason};
    }
    arena_free(file.scratch);
}

/* Headers are read twice, because a file may use the macros of one that sorts after it. */
static bool scan_files(void *arg, struct error *err)
{
    struct folder_job *job = arg;
    struct scanner scanner = {
        .arena = job->arena, .scan = job->scan, .header_macros = {.arena = job->arena}};
    struct source_tree *tree = NEW(job->arena, struct source_tree);

    control_progress(job->control, "scanning the source", -1);
    if (!tree_list(job->arena, job->scan, job->control, tree, err))
        return false;
    for (uint32_t i = 0; i < tree->files.count && !job->control->cancelled; i++)
        if (tree->files.items[i].is_header)
            read_file(&scanner, tree, &tree->files.items[i], true);
    for (uint32_t i = 0; i < tree->files.count; i++) {
        if (!control_continue(job->control, err))
            return false;
        control_progress(job->control, "scanning the source", (double)i / tree->files.count);
        read_file(&scanner, tree, &tree->files.items[i], false);
    }
    source_conclude(&scanner);
    return true;
}

const struct source_scan *source_scan_folder(struct arena *arena, const char *folder,
                                             const struct control *control, struct error *err)
{
    struct source_scan *scan = NEW(arena, struct source_scan);
    struct folder_job job = {arena_child(arena), scan, control};
    struct error failure;

    scan->folder = folder;
    if (arena_try(job.arena, scan_files, &job, &failure))
        return scan;
    arena_free(job.arena);
    if (!control_continue(control, err))
        return NULL;
    *scan = (struct source_scan){
        .folder = folder,
        .failure = text_format(arena, "The source was not scanned: %s.", failure.message)};
    return scan;
}
