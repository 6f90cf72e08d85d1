#extension GL_EXT_control_flow_attributes : require

layout(local_size_x_id = 0) in;

// A thread's first item, and the distance to its next, when there may be too few groups.
#define FIRST_ITEM gl_GlobalInvocationID.x
#define ITEM_STRIDE (gl_NumWorkGroups.x * gl_WorkGroupSize.x)
#define THREAD gl_LocalInvocationID.x
#define THREADS gl_WorkGroupSize.x

#define FOR_UNROLLED [[unroll]] for

uint div_up(uint value, uint divisor)
{
    return (value + divisor - 1) / divisor;
}

#define BUFFER(slot, access, Type, name)                                                           \
    layout(binding = slot) access buffer Buffer_##name                                             \
    {                                                                                              \
        Type name[];                                                                               \
    }
