/* Recording and submitting commands. */
#include "vulkan/context.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHADERS = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
    ALL_WORK = SHADERS | VK_PIPELINE_STAGE_TRANSFER_BIT,
};

typedef struct {
    uint32_t threads, constants[BC_MAX_CONSTANTS];
} Specialisation;

struct BcPipeline {
    const BcShader *shader;
    Specialisation specialisation;
    VkPipeline handle;
    BcPipeline *next;
};

const BcSweep bc_any_groups = {
    .threads = { 64, 128, 256, 512, 1024 },
    .blocks = { 256, 1024, 4096, 16384, 65535 },
};

static void compile(BcVulkan *vk, BcPipeline *pipeline)
{
    VkSpecializationMapEntry entries[1 + BC_MAX_CONSTANTS];
    const VkSpecializationInfo specialisation = { 1 + BC_MAX_CONSTANTS, entries,
                                                  sizeof(Specialisation),
                                                  &pipeline->specialisation };
    const VkShaderModuleCreateInfo module = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = pipeline->shader->bytes,
        .pCode = pipeline->shader->code,
    };
    VkComputePipelineCreateInfo about = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = { .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                   .pName = "main",
                   .pSpecializationInfo = &specialisation },
        .layout = vk->layout,
    };

    for (uint32_t i = 0; i <= BC_MAX_CONSTANTS; i++)
        entries[i] = (VkSpecializationMapEntry){ i, i * 4, 4 };
    if (bc_vulkan_ok(vk, vk->CreateShaderModule(vk->device, &module, NULL, &about.stage.module)))
        bc_vulkan_ok(
            vk, vk->CreateComputePipelines(vk->device, NULL, 1, &about, NULL, &pipeline->handle));
    vk->DestroyShaderModule(vk->device, about.stage.module, NULL);
}

/* Compiles at first use, which is while recording and so outside the device's timestamps. */
static VkPipeline find_pipeline(BcVulkan *vk, const BcDispatch *dispatch)
{
    BcPipeline wanted = { dispatch->shader, { .threads = dispatch->threads }, NULL, vk->pipelines };

    memcpy(wanted.specialisation.constants, dispatch->constants, sizeof dispatch->constants);
    for (const BcPipeline *known = vk->pipelines; known; known = known->next)
        if (known->shader == wanted.shader &&
            !memcmp(&known->specialisation, &wanted.specialisation, sizeof(Specialisation)))
            return known->handle;

    BcPipeline *kept = malloc(sizeof *kept);
    if (bc_vulkan_ok(vk, kept ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY))
        compile(vk, &wanted);
    if (!kept || !wanted.handle) {
        free(kept);
        return NULL;
    }
    *kept = wanted;
    vk->pipelines = kept;
    return kept->handle;
}

void bc_vulkan_free_pipelines(BcVulkan *vk)
{
    while (vk->pipelines) {
        BcPipeline *pipeline = vk->pipelines;

        vk->pipelines = pipeline->next;
        vk->DestroyPipeline(vk->device, pipeline->handle, NULL);
        free(pipeline);
    }
}

static void record_barrier(BcVulkan *vk, VkPipelineStageFlags before, VkPipelineStageFlags after)
{
    const bool between_shaders = (before | after) == SHADERS;
    const VkAccessFlags write =
        between_shaders ? VK_ACCESS_SHADER_WRITE_BIT : VK_ACCESS_MEMORY_WRITE_BIT;
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = write,
        .dstAccessMask =
            write | (between_shaders ? VK_ACCESS_SHADER_READ_BIT : VK_ACCESS_MEMORY_READ_BIT),
    };

    vk->CmdPipelineBarrier(vk->commands, before, after, 0, 1, &barrier, 0, NULL, 0, NULL);
}

void bc_vulkan_begin(BcVulkan *vk)
{
    const VkCommandBufferBeginInfo about = { .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO };

    bc_vulkan_ok(vk, vk->BeginCommandBuffer(vk->commands, &about));
}

const char *bc_vulkan_submit(BcVulkan *vk)
{
    const VkSubmitInfo about = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &vk->commands,
    };

    record_barrier(vk, ALL_WORK, ALL_WORK | VK_PIPELINE_STAGE_HOST_BIT);
    if (bc_vulkan_ok(vk, vk->EndCommandBuffer(vk->commands)) &&
        bc_vulkan_ok(vk, vk->QueueSubmit(vk->queue, 1, &about, NULL)))
        bc_vulkan_ok(vk, vk->QueueWaitIdle(vk->queue));
    return bc_vulkan_take_error(vk);
}

void bc_vulkan_record_dispatch(BcVulkan *vk, const BcDispatch *dispatch)
{
    VkDescriptorBufferInfo buffers[BC_MAX_BINDINGS];
    VkWriteDescriptorSet writes[BC_MAX_BINDINGS];
    VkPipeline pipeline = find_pipeline(vk, dispatch);

    if (!pipeline)
        return;
    for (uint32_t i = 0; i < BC_MAX_BINDINGS; i++) {
        const BcVulkanMemory *memory =
            dispatch->buffers[i] ? dispatch->buffers[i] : vk->unused[dispatch->overlaps_next];

        buffers[i] = (VkDescriptorBufferInfo){ memory->buffer, 0, VK_WHOLE_SIZE };
        writes[i] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            .pBufferInfo = &buffers[i],
        };
    }
    vk->CmdBindPipeline(vk->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vk->CmdPushDescriptorSetKHR(vk->commands, VK_PIPELINE_BIND_POINT_COMPUTE, vk->layout, 0,
                                BC_MAX_BINDINGS, writes);
    vk->CmdPushConstants(vk->commands, vk->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         sizeof dispatch->arguments, dispatch->arguments);
    vk->CmdDispatch(vk->commands, dispatch->groups, 1, 1);
    if (!dispatch->overlaps_next)
        record_barrier(vk, SHADERS, SHADERS);
}

void bc_vulkan_record_copy(BcVulkan *vk, const BcVulkanMemory *to, const BcVulkanMemory *from,
                           VkBufferCopy region)
{
    record_barrier(vk, SHADERS, ALL_WORK);
    vk->CmdCopyBuffer(vk->commands, from->buffer, to->buffer, 1, &region);
    record_barrier(vk, ALL_WORK, ALL_WORK);
}

void bc_vulkan_dispatch(const BcJob *job, const BcDispatch *dispatch)
{
    bc_vulkan_record_dispatch(job->device->state, dispatch);
}

void bc_vulkan_launch_copy(const BcJob *job)
{
    const VkBufferCopy region = { .size = bc_buffer_bytes(&job->problem->buffers[0]) };

    bc_vulkan_record_copy(job->device->state, job->buffer[1], job->buffer[0], region);
}

uint32_t bc_vulkan_float(float value)
{
    uint32_t bits = 0;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

uint32_t bc_vulkan_groups(const BcJob *job, size_t items, size_t per_group)
{
    const BcVulkan *vk = job->device->state;
    const size_t needed = items ? bc_div_up(items, per_group) : 1;
    const uint32_t allowed = vk->properties.limits.maxComputeWorkGroupCount[0];
    const uint32_t limit = job->blocks && job->blocks < allowed ? job->blocks : allowed;

    return needed < limit ? (uint32_t)needed : limit;
}

const char *bc_vulkan_too_small(const BcJob *job)
{
    const VkPhysicalDeviceLimits *limits = &((BcVulkan *)job->device->state)->properties.limits;

    if (limits->maxComputeSharedMemorySize < 32 << 10)
        return "the device has less than 32 KiB of shared memory";
    /* A kernel that names no size takes up to 256. */
    return (job->threads ? job->threads : 256) > limits->maxComputeWorkGroupSize[0]
               ? "the device's work groups are too small"
               : NULL;
}

const char *bc_vulkan_lacks_matrices(const BcJob *job)
{
    const BcVulkan *vk = job->device->state;

    return vk->has_matrices ? bc_vulkan_too_small(job) : "the device has no cooperative matrices";
}

bool bc_vulkan_can_bind(const BcJob *job, size_t bytes)
{
    size_t total = 0, single = 0;

    job->backend->capacity(job->device, &total, &single);
    return bytes <= single;
}

const char *bc_vulkan_lacks_subgroup_sums(const BcJob *job)
{
    const BcVulkan *vk = job->device->state;

    return vk->properties11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT
               ? bc_vulkan_too_small(job)
               : "the device has no subgroup arithmetic";
}
