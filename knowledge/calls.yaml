# What a host API call does. Words match as in kernels.yaml, on the name without its "cuda",
# "cu", "hip" or "hsa_" prefix. The first kind that matches wins.
- kind: graph_launch
  any: [^GraphLaunch]
- kind: startup
  any: [^Init$, ^ModuleLoad, ^LibraryLoad, ^LibraryGet, ^KernelGetFunction, ^ModuleGetFunction,
        ^CtxCreate, ^DevicePrimaryCtxRetain, ^Link, ^RegisterF, ^RegisterVar, ^GraphInstantiate,
        ^GraphUpload, ^StreamCreate, ^executable_, ^code_object_, ^queue_create]
- kind: other
  any: [^Graph, ^LaunchHostFunc, ^Occupancy, ^MemPoolGet, ^MemPoolSet]
- kind: launch
  any: [^Launch, ^ModuleLaunch, ^ExtLaunch, ^ExtModuleLaunch, ^HccModuleLaunch, ^DrvLaunch]
- kind: copy
  any: [^Memcpy, ^DrvMemcpy, ^MemPrefetch, ^amd_memory_async_copy, ^memory_copy]
- kind: memset
  any: [^Memset]
- kind: synchronization
  any: [Synchronize, ^signal_wait]
- kind: allocation
  any: [^Malloc, ^Free, ^MemAlloc, ^MemFree, ^HostAlloc, ^HostMalloc, ^HostFree, ^HostRegister,
        ^HostUnregister, ^MemHostAlloc, ^MemHostRegister, ^MemHostUnregister, ^MemCreate, ^MemMap,
        ^MemUnmap, ^MemRelease, ^MemSetAccess, ^ExtMalloc, ^amd_memory_pool_allocate,
        ^amd_memory_pool_free]
- kind: query
  any: [^StreamQuery, ^EventQuery]
- kind: stream_wait
  any: [^StreamWaitEvent]
