/* The report's charts. Each adds nothing unless the page is HTML and there is something to draw. */
#ifndef SECTIONS_CHARTS_H
#define SECTIONS_CHARTS_H

#include "evidence/comparison.h"
#include "sections/report.h"

void charts_add_steps(const struct report *report, const struct step_series *series,
                      struct page *page);
void charts_add_waits(const struct job *job, struct page *page);

/* Of the first `count` points, or kernels. */
void charts_add_roofline(const struct report *report, uint32_t count, struct page *page);
void charts_add_flame(const struct report *report, uint32_t count, struct page *page);

/* Before against after. */
void charts_add_causes(const struct breakdown *breakdown, const char *what, struct page *page);
void charts_add_kernel_changes(const struct kernel_change_list *moved, uint32_t count,
                               struct page *page);

#endif
