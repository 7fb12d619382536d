#pragma once

void st_samplers_reset_after_fork(void);
