/* One step of a small neural network on oneDNN, 50 times. Nothing in it knows of a profiler. */
#include <dnnl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 512, STEPS = 50 };

#define CHECK(call) ((call) == dnnl_success ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(1)))

static dnnl_engine_t engine;

static dnnl_memory_t new_matrix(const dnnl_memory_desc_t *shape)
{
    dnnl_memory_t matrix;
    void *data;
    CHECK(dnnl_memory_create(&matrix, shape, engine, DNNL_MEMORY_ALLOCATE));
    CHECK(dnnl_memory_get_data_handle(matrix, &data));
    memset(data, 0, dnnl_memory_desc_get_size(shape));
    return matrix;
}

static dnnl_primitive_t new_layer(const void *operation)
{
    dnnl_primitive_desc_t plan;
    dnnl_primitive_t layer;
    CHECK(dnnl_primitive_desc_create(&plan, operation, NULL, engine, NULL));
    CHECK(dnnl_primitive_create(&layer, plan));
    return layer;
}

int main(void)
{
    dnnl_stream_t stream;
    dnnl_memory_desc_t shape;
    CHECK(dnnl_engine_create(&engine, dnnl_cpu, 0));
    CHECK(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
    CHECK(dnnl_memory_desc_init_by_tag(&shape, 2, (dnnl_dims_t){SIZE, SIZE}, dnnl_f32, dnnl_ab));

    dnnl_matmul_desc_t multiply;
    dnnl_eltwise_desc_t activate;
    dnnl_softmax_desc_t normalize;
    CHECK(dnnl_matmul_desc_init(&multiply, &shape, &shape, NULL, &shape));
    CHECK(dnnl_eltwise_forward_desc_init(&activate, dnnl_forward_inference, dnnl_eltwise_tanh, &shape, 0, 0));
    CHECK(dnnl_softmax_forward_desc_init(&normalize, dnnl_forward_inference, &shape, 1));
    dnnl_primitive_t layers[] = {new_layer(&multiply), new_layer(&activate), new_layer(&normalize)};

    dnnl_memory_t input = new_matrix(&shape), weights = new_matrix(&shape), output = new_matrix(&shape);
    dnnl_exec_arg_t first[] = {{DNNL_ARG_SRC, input}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, output}};
    dnnl_exec_arg_t in_place[] = {{DNNL_ARG_SRC, output}, {DNNL_ARG_DST, output}};
    for (int step = 0; step < STEPS; step++) {
        CHECK(dnnl_primitive_execute(layers[0], stream, 3, first));
        CHECK(dnnl_primitive_execute(layers[1], stream, 2, in_place));
        CHECK(dnnl_primitive_execute(layers[2], stream, 2, in_place));
    }
    CHECK(dnnl_stream_wait(stream));
    return 0;
}
