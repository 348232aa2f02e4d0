/* The values are in flash. Answers and scores go to the serial port, a line each. Sleeping ends simavr. */
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <stdlib.h>
#include "driver.h"

static const int16_t given[][WIDTH] PROGMEM = {
#include "given.h"
};

static void print(int number, char end)
{
    char text[8];
    for (const char *next = itoa(number, text, 10);; next++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *next ? *next : end;
        if (!*next)
            return;
    }
}

int main(void)
{
    int16_t values[WIDTH];

    UCSR0B = _BV(TXEN0);
    BEGIN();
    for (unsigned row = 0; row < sizeof given / sizeof values; row++) {
        memcpy_P(values, given[row], sizeof values);
        const int result = ANSWER(values);
        for (int i = 0; i <= OUTPUTS && result != -1; i++)
            print(i ? SCORES[i - 1] : result, i < OUTPUTS ? ' ' : '\n');
    }
    cli();
    sleep_mode();
    return 0;
}
