// While the sampler's thread waits for a CPU, buffers fill and stopped threads stay stopped.
#pragma once

// Asks the scheduler to run the calling thread promptly, as far as it is allowed to.
void st_priority_raise(void);
