/* What every rig does with an integer header: one sample or row in, and out its answer with the scores. */
#include "model.h"

#ifdef MODEL_CLASSES
#define OUTPUTS MODEL_CLASSES
#else
#define OUTPUTS MODEL_TARGETS
#endif

#ifdef MODEL_WAITING
#define WIDTH MODEL_CHANNELS
#define SCORES state.scores
#define BEGIN() model_reset(&state)
#define ANSWER(values) model_push(&state, values)
static model_state state;
#else
#define WIDTH MODEL_FEATURES
#define SCORES row_scores
#define BEGIN()
#define ANSWER(values) model_predict(values, row_scores)
static int16_t row_scores[OUTPUTS];
#endif
