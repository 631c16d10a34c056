// Reads 16 MiB by rows or, given an argument, by columns.
enum { size = 2048 };
static volatile int matrix[size][size];

int main(int count, char** words) {
  const long across = count > 1 ? size : 1, down = count > 1 ? 1 : size;
  volatile int* const cells = &matrix[0][0];
  for (long outer = 0; outer < size / 8; ++outer) {
    for (long inner = 0; inner < size; ++inner) cells[outer * down + inner * across];
  }
  return words == 0;
}
