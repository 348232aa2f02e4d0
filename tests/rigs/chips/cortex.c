/* A bare Cortex-M. Through semihosting it reads `given` and writes `answers`, and then the depth of its stack. */
#include "driver.h"

extern uint32_t data_start[], data_end[], data_image[], bss_end[], stack_top[];
enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, SYS_EXIT = 24, PAINT = 0x7a7a7a7a };

static int16_t values[WIDTH];
static int16_t result;

static __attribute__((noinline)) int semihost(int request, const void *block)
{
    register int first __asm__("r0") = request;
    register const void *second __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
    return first;
}

static int ask(int request, uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t block[] = {a, b, c};
    return semihost(request, block);
}

/* In QEMU's trace, a call lasts from here until `serve` goes on. */
__attribute__((noipa)) void measured(void) { result = (int16_t)ANSWER(values); }

__attribute__((noipa)) void serve(void)
{
    const int given = ask(SYS_OPEN, (uint32_t) "given", 1, 5), answers = ask(SYS_OPEN, (uint32_t) "answers", 5, 7);

    BEGIN();
    while (ask(SYS_READ, given, (uint32_t)values, sizeof values) == 0) {
        measured();
        ask(SYS_WRITE, answers, (uint32_t)&result, sizeof result);
        ask(SYS_WRITE, answers, (uint32_t)SCORES, sizeof SCORES);
    }
    const uint32_t *deepest = bss_end;
    while (*deepest == PAINT)
        deepest++;
    result = (int16_t)(4 * (stack_top - deepest));
    ask(SYS_WRITE, answers, (uint32_t)&result, sizeof result);
}

void start(void)
{
    uint32_t *in_use;

    __asm__ volatile("mov %0, sp" : "=r"(in_use));
    for (volatile uint32_t *word = data_start; word < in_use; word++)
        *word = word < data_end ? data_image[word - data_start] : word < bss_end ? 0 : PAINT;
    serve();
    semihost(SYS_EXIT, (void *)0x20026);
}

static void crash(void) { semihost(SYS_EXIT, (void *)0x20023); }
__attribute__((section(".vectors"), used)) static const void *const vectors[] = {stack_top, start, crash, crash};
