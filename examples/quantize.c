#include <qk.h>
#include <stdio.h>

int main(void)
{
    float values[] = {1.3F, 500};
    qk_status status = qk_float_nearest(values, values, 2, 5, 2, QK_DIALECT_IEEE, NULL);
    printf("%s: %g %g\n", qk_status_text(status), values[0], values[1]);
    return status != QK_OK;
}
