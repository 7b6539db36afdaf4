/* Trains a two-layer network on the CPU to fit a curved surface, and records one update.
 * Usage: train_mlp [TRACE]. The same code runs for every update: for the others, the recorder is
 * NULL. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpuscope_record.h"

enum { BATCH = 128, INPUTS = 8, HIDDEN = 64, UPDATES = 300, RECORDED_UPDATE = 100 };

#define LEARNING_RATE 0.05f

struct matrix {
    const char *name;
    uint64_t shape[2];
    gpuscope_category category;
    float *at;
};

enum { W1, B1, W2, PARAMETERS };

struct model {
    struct matrix parameters[PARAMETERS], gradients[PARAMETERS];
};

static uint64_t size_of(const struct matrix *m)
{
    return m->shape[0] * m->shape[1];
}

static float random_unit(void)
{
    static uint32_t state = 7;

    state = state * 1664525 + 1013904223;
    return (float)(state >> 8) / 8388608 - 1;
}

static gpuscope_tensor described(const struct matrix *m)
{
    return (gpuscope_tensor){.id = m->name,
                             .label = m->name,
                             .shape = m->shape,
                             .rank = 2,
                             .dtype = "f32",
                             .category = m->category,
                             .requires_grad = m->category == GPUSCOPE_CATEGORY_PARAMETER};
}

static void note_memory(gpuscope_recorder *recorder, const struct matrix *m,
                        gpuscope_memory_action action)
{
    gpuscope_tensor tensor = described(m);
    gpuscope_span span = gpuscope_span_current(recorder);

    if (action == GPUSCOPE_MEMORY_ALLOC)
        gpuscope_record_tensor(recorder, span, &tensor);
    gpuscope_record_memory(recorder, span, &tensor,
                           &(gpuscope_memory){.action = action, .bytes = size_of(m) * 4});
}

static struct matrix allocate(gpuscope_recorder *recorder, const char *name, uint64_t rows,
                              uint64_t columns, gpuscope_category category)
{
    struct matrix m = {name, {rows, columns}, category, calloc(rows * columns, sizeof(float))};

    if (!m.at)
        abort();
    note_memory(recorder, &m, GPUSCOPE_MEMORY_ALLOC);
    return m;
}

static void release(gpuscope_recorder *recorder, struct matrix *m)
{
    note_memory(recorder, m, GPUSCOPE_MEMORY_FREE);
    free(m->at);
}

/* Each op has a span of its own, which ties the memory of its output to it. */
struct running_op {
    const char *name;
    gpuscope_span span;
    uint64_t start_ns;
};

static struct running_op op_begin(gpuscope_recorder *recorder, const char *name)
{
    gpuscope_span span = gpuscope_span_begin(recorder, name, GPUSCOPE_SPAN_OP);

    return (struct running_op){name, span, gpuscope_recorder_now(recorder)};
}

static void op_end(gpuscope_recorder *recorder, struct running_op op, const struct matrix *a,
                   const struct matrix *b, const struct matrix *out)
{
    gpuscope_record_op(recorder, op.span,
                       &(gpuscope_op){.name = op.name,
                                      .inputs = (const char *[]){a->name, b->name},
                                      .input_count = 2,
                                      .output = out->name,
                                      .shape = out->shape,
                                      .rank = 2,
                                      .dtype = "f32",
                                      .start_ns = op.start_ns,
                                      .duration_ns = gpuscope_recorder_now(recorder) - op.start_ns,
                                      .input_dense_bytes = (size_of(a) + size_of(b)) * 4});
    gpuscope_span_end(recorder, op.span);
}

enum transposed { NEITHER, FIRST, SECOND };

static struct matrix matmul(gpuscope_recorder *recorder, const char *name, const struct matrix *a,
                            const struct matrix *b, enum transposed which)
{
    struct running_op op = op_begin(recorder, "matmul");
    uint64_t rows = a->shape[which == FIRST], inner = a->shape[which != FIRST];
    uint64_t columns = b->shape[which != SECOND];
    struct matrix out = allocate(recorder, name, rows, columns, GPUSCOPE_CATEGORY_BY_STEP);

    for (uint64_t i = 0; i < rows; i++)
        for (uint64_t k = 0; k < inner; k++)
            for (uint64_t j = 0; j < columns; j++)
                out.at[i * columns + j] += a->at[which == FIRST ? k * rows + i : i * inner + k] *
                                           b->at[which == SECOND ? j * inner + k : k * columns + j];
    op_end(recorder, op, a, b, &out);
    return out;
}

/* What the backward pass needs of the forward one. */
struct pass {
    struct matrix x, target, hidden, error;
    double loss;
};

static void load_batch(gpuscope_recorder *recorder, struct pass *pass)
{
    gpuscope_span span = gpuscope_span_begin(recorder, "load_batch", GPUSCOPE_SPAN_FUNCTION);

    pass->x = allocate(recorder, "x", BATCH, INPUTS, GPUSCOPE_CATEGORY_OTHER);
    pass->target = allocate(recorder, "target", BATCH, 1, GPUSCOPE_CATEGORY_OTHER);
    for (size_t i = 0; i < BATCH; i++) {
        float *x = &pass->x.at[i * INPUTS];

        for (size_t j = 0; j < INPUTS; j++)
            x[j] = random_unit();
        pass->target.at[i] = sinf(2 * x[0]) + x[1] - x[2] / 2;
    }
    gpuscope_span_end(recorder, span);
}

static void forward(gpuscope_recorder *recorder, const struct model *model, struct pass *pass)
{
    const struct matrix *p = model->parameters;
    gpuscope_span span =
        gpuscope_span_begin_step(recorder, "forward", GPUSCOPE_STEP_FORWARD, GPUSCOPE_SPAN_MODULE);
    struct matrix sums = matmul(recorder, "sums", &pass->x, &p[W1], NEITHER);
    struct running_op op = op_begin(recorder, "bias_tanh");

    pass->hidden = allocate(recorder, "hidden", BATCH, HIDDEN, GPUSCOPE_CATEGORY_BY_STEP);
    for (size_t i = 0; i < size_of(&sums); i++)
        pass->hidden.at[i] = tanhf(sums.at[i] + p[B1].at[i % HIDDEN]);
    op_end(recorder, op, &sums, &p[B1], &pass->hidden);
    struct matrix y = matmul(recorder, "y", &pass->hidden, &p[W2], NEITHER);

    op = op_begin(recorder, "mse");
    pass->error = allocate(recorder, "error", BATCH, 1, GPUSCOPE_CATEGORY_BY_STEP);
    for (size_t i = 0; i < BATCH; i++) {
        float miss = y.at[i] - pass->target.at[i];

        pass->loss += miss * miss / BATCH;
        pass->error.at[i] = 2 * miss / BATCH;
    }
    op_end(recorder, op, &y, &pass->target, &pass->error);
    release(recorder, &sums);
    release(recorder, &y);
    gpuscope_span_end(recorder, span);
}

static void backward(gpuscope_recorder *recorder, struct model *model, const struct pass *pass)
{
    struct matrix *g = model->gradients;
    gpuscope_span span = gpuscope_span_begin_step(recorder, "backward", GPUSCOPE_STEP_BACKWARD,
                                                  GPUSCOPE_SPAN_MODULE);

    g[W2] = matmul(recorder, "w2.grad", &pass->hidden, &pass->error, FIRST);
    struct matrix back =
        matmul(recorder, "hidden.grad", &pass->error, &model->parameters[W2], SECOND);
    struct running_op op = op_begin(recorder, "bias_tanh_grad");

    g[B1] = allocate(recorder, "b1.grad", 1, HIDDEN, GPUSCOPE_CATEGORY_BY_STEP);
    for (size_t i = 0; i < size_of(&back); i++) {
        back.at[i] *= 1 - pass->hidden.at[i] * pass->hidden.at[i];
        g[B1].at[i % HIDDEN] += back.at[i];
    }
    op_end(recorder, op, &back, &pass->hidden, &g[B1]);
    g[W1] = matmul(recorder, "w1.grad", &pass->x, &back, FIRST);
    release(recorder, &back);
    gpuscope_span_end(recorder, span);
}

static void descend(gpuscope_recorder *recorder, struct model *model)
{
    gpuscope_span span = gpuscope_span_begin_step(recorder, "optimizer", GPUSCOPE_STEP_OPTIMIZER,
                                                  GPUSCOPE_SPAN_FUNCTION);

    for (size_t i = 0; i < PARAMETERS; i++) {
        struct matrix *p = &model->parameters[i], *g = &model->gradients[i];
        struct running_op op = op_begin(recorder, "sgd");

        for (size_t j = 0; j < size_of(p); j++)
            p->at[j] -= LEARNING_RATE * g->at[j];
        op_end(recorder, op, p, g, p);
    }
    gpuscope_span_end(recorder, span);
}

static bool gradient_of(void *arg, const char *root, const char *key, gpuscope_buffer *gradient)
{
    const struct model *model = arg;

    (void)root;
    for (size_t i = 0; i < PARAMETERS; i++) {
        if (strcmp(model->parameters[i].name, key) == 0) {
            *gradient = (gpuscope_buffer){.data = model->gradients[i].at,
                                          .elements = size_of(&model->gradients[i]),
                                          .dtype = "f32"};
            return true;
        }
    }
    return false;
}

static double update(gpuscope_recorder *recorder, struct model *model)
{
    struct pass pass = {0};

    for (size_t i = 0; i < PARAMETERS; i++)
        note_memory(recorder, &model->parameters[i], GPUSCOPE_MEMORY_ALLOC);
    gpuscope_span measured = gpuscope_span_begin_measured(recorder, "update");

    load_batch(recorder, &pass);
    forward(recorder, model, &pass);
    backward(recorder, model, &pass);
    descend(recorder, model);
    gpuscope_span_end(recorder, measured);

    /* These read every element, so they come after the measured span. */
    gpuscope_tensor hidden = described(&pass.hidden);

    gpuscope_record_tensor_stats(recorder, measured, &hidden, pass.hidden.at);
    gpuscope_record_scalar(recorder, measured, "loss", pass.loss);
    gpuscope_record_planned_gradients(recorder, gradient_of, model);

    for (size_t i = 0; i < PARAMETERS; i++)
        release(recorder, &model->gradients[i]);
    release(recorder, &pass.x);
    release(recorder, &pass.target);
    release(recorder, &pass.hidden);
    release(recorder, &pass.error);
    return pass.loss;
}

static gpuscope_run *describe(const struct model *model)
{
    gpuscope_run *run = gpuscope_run_new(GPUSCOPE_TRAIN, "train_mlp", RECORDED_UPDATE, "cpu");

    gpuscope_run_set_scope(run, GPUSCOPE_SCOPE_PROFILED_WORK);
    gpuscope_run_set_coverage(run, GPUSCOPE_EVIDENCE_OPERATIONS, GPUSCOPE_COVERAGE_COMPLETE);
    gpuscope_run_set_coverage(run, GPUSCOPE_EVIDENCE_ACTIVATIONS, GPUSCOPE_COVERAGE_COMPLETE);
    gpuscope_run_set_coverage(run, GPUSCOPE_EVIDENCE_TENSORS, GPUSCOPE_COVERAGE_COMPLETE);
    gpuscope_run_set_coverage(run, GPUSCOPE_EVIDENCE_LOGICAL_MEMORY, GPUSCOPE_COVERAGE_COMPLETE);
    gpuscope_run_require_label(run, "forward", GPUSCOPE_LABEL_CPU_ONLY);
    gpuscope_run_require_label(run, "backward", GPUSCOPE_LABEL_CPU_ONLY);
    for (size_t i = 0; i < PARAMETERS; i++)
        gpuscope_run_plan_gradient(run, "mlp", model->parameters[i].name, "trainable");
    gpuscope_run_plan_family(run, "trainable", GPUSCOPE_FAMILY_ACTIVE, PARAMETERS);
    gpuscope_run_set_mirrors(run, GPUSCOPE_MIRROR_NVTX | GPUSCOPE_MIRROR_ROCTX);
    return run;
}

int main(int count, char **words)
{
    const char *path = count > 1 ? words[1] : "train_mlp.jsonl";
    struct model model = {
        .parameters = {allocate(NULL, "w1", INPUTS, HIDDEN, GPUSCOPE_CATEGORY_PARAMETER),
                       allocate(NULL, "b1", 1, HIDDEN, GPUSCOPE_CATEGORY_PARAMETER),
                       allocate(NULL, "w2", HIDDEN, 1, GPUSCOPE_CATEGORY_PARAMETER)}};
    gpuscope_run *run = describe(&model);
    gpuscope_record_error error = {0};

    for (size_t i = 0; i < PARAMETERS; i++)
        for (size_t j = 0; j < size_of(&model.parameters[i]); j++)
            model.parameters[i].at[j] = random_unit() * 0.3f;
    for (int call = 1; call <= UPDATES && !error.status; call++) {
        gpuscope_recorder *recorder;

        if (gpuscope_recorder_open_if(run, (uint64_t)call, path, &recorder, &error))
            break;
        double loss = update(recorder, &model);

        gpuscope_recorder_finish(recorder);
        gpuscope_recorder_error(recorder, &error);
        if (call == 1 || call % 100 == 0)
            printf("update %3d: loss %.4f%s\n", call, loss, recorder ? " (recorded)" : "");
        gpuscope_recorder_free(recorder);
    }
    if (error.status)
        fprintf(stderr, "train_mlp: %s\n", error.message);
    for (size_t i = 0; i < PARAMETERS; i++)
        release(NULL, &model.parameters[i]);
    gpuscope_run_free(run);
    return error.status != GPUSCOPE_RECORD_OK;
}
