/* The report.md of a run trace's bundle. */
#include "render/page.h"
#include "sections/packet.h"

static void add_capabilities(struct page *page, const struct packet *packet)
{
    static const struct column columns[] = {{"Capability", COLUMN_WORDS},
                                            {"Level", COLUMN_WORDS},
                                            {"Source", COLUMN_WORDS},
                                            {"Reason", COLUMN_PROSE}};

    page_add(page, BLOCK_HEADING, "Capabilities");
    page_table(page, columns, COUNT_OF(columns));
    for (size_t i = 0; i < CAPABILITIES; i++)
        PAGE_ROW(page, capability_keys[i], level_names[packet->capabilities[i].level],
                 packet->capabilities[i].source, packet->capabilities[i].reason);
}

static void add_findings(struct page *page, const struct packet *packet)
{
    static const struct column columns[] = {
        {"Level", COLUMN_WORDS}, {"Requires", COLUMN_WORDS}, {"Finding", COLUMN_PROSE}};

    page_add(page, BLOCK_HEADING, "Findings");
    if (packet->findings.count > 0)
        page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < packet->findings.count; i++) {
        const struct packet_finding *finding = &packet->findings.items[i];
        struct buffer needs = {.arena = page->arena};

        for (uint32_t j = 0; j < finding->need_count; j++)
            buffer_format(&needs, "%s`%s`", j ? ", " : "", capability_names[finding->needs[j]]);
        PAGE_ROW(page, level_names[finding->qualification], buffer_text(&needs), finding->summary);
    }
    if (packet->findings.count == 0)
        page_add(page, BLOCK_NOTE, "The capture supports none.");
}

void packet_write_report(struct arena *arena, const struct packet *packet, struct sink *sink)
{
    const struct run_provenance *p = packet->provenance;
    struct page page = {.arena = arena};

    page_add(&page, BLOCK_TITLE, "Evidence of a run");
    page_fact(&page, "Status", "%s",
              !packet->health.is_valid     ? "structurally invalid"
              : packet->health.is_complete ? "complete"
                                           : "failed");
    page_fact(&page, "Entrypoint", "%s", p->entrypoint);
    page_fact(&page, "Run", "%s", p->run_id);
    page_fact(&page, "Phase", "%s", run_phases[p->phase]);
    page_fact(&page, "Device", "%s", p->device);
    add_capabilities(&page, packet);
    add_findings(&page, packet);
    page_add(&page, BLOCK_HEADING, "Gaps");
    for (uint32_t i = 0; i < packet->gaps.count; i++)
        page_add(&page, BLOCK_TEXT, "%s", packet->gaps.items[i]);
    if (packet->gaps.count == 0)
        page_add(&page, BLOCK_NOTE, "There are none.");
    page_write_markdown(&page, sink);
}
