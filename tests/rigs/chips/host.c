/* For every answer: the answer, the scores and, for classes, the probabilities. */
#include <stdio.h>
#include "driver.h"

int main(void)
{
    int16_t given[WIDTH];

    BEGIN();
    while (fread(given, sizeof given, 1, stdin) == 1) {
        const int result = ANSWER(given);
        if (result == -1)
            continue;
        printf("%d", result);
        for (int i = 0; i < OUTPUTS; i++)
            printf(" %d", SCORES[i]);
#ifdef MODEL_CLASSES
        uint16_t shares[OUTPUTS];
        model_probabilities(SCORES, shares);
        for (int i = 0; i < OUTPUTS; i++)
            printf(" %d", shares[i]);
#endif
        printf("\n");
    }
    return 0;
}
