/* A program for nsys to record without a GPU. Each step makes four NVTX ranges and a mark, and one
 * range is left open. Usage: nvtx_program STEPS */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    long steps = count > 1 ? atol(words[1]) : 1;
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t registered = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, "reduce"),
    };

    nvtxRangePushA("left open");
    for (long step = 0; step < steps; step++) {
        char label[64];

        snprintf(label, sizeof label, "aten::add, op_id = %ld", step);
        nvtxRangePushA("step");
        nvtxRangeId_t loading = nvtxRangeStartW(L"load");
        nvtxRangePushA(label);
        nvtxRangePop();
        nvtxRangeEnd(loading);
        nvtxDomainRangePushEx(domain, &registered);
        nvtxMarkA("reduced");
        nvtxDomainRangePop(domain);
        nvtxRangePop();
    }
    return 0;
}
