// The program of the manual's flame graph: it makes up words, sorts them, and parses them again.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { count = 10000, longest = 16 };
static char words[count][longest];
static jmp_buf on_error;

void make_words(void) {
  // NOLINTNEXTLINE(*UnsafeBufferHandling): it asks for snprintf_s, which glibc does not have.
  for (int index = 0; index < count; ++index) snprintf(words[index], longest, "%x", rand());
}

int compare_words(const void* one, const void* other) { return strcmp(one, other); }

void sort_words(void) { qsort(words, count, longest, compare_words); }

long parse_word(const char* word) {
  char* end;
  const long number = strtol(word, &end, 10);
  if (*end != 0) longjmp(on_error, 1);
  return number;
}

int count_numbers(void) {
  volatile int numbers = 0;
  for (volatile int index = 0; index < count; ++index) {
    if (setjmp(on_error) == 0) numbers += parse_word(words[index]) >= 0;
  }
  return numbers;
}

int main(void) {
  make_words();
  sort_words();
  printf("%d\n", count_numbers());
  return 0;
}
