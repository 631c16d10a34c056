// Two threads spin in functions of their own, and 2,000 more come and go.
#include <pthread.h>

__attribute__((noinline)) void spin(void) {
  for (volatile int round = 0; round < 1000000; ++round) continue;
}

static void* left(void* result) {
  spin();
  return result;
}

static void* right(void* result) {
  spin();
  return (char*)result + 1;
}

static void* brief(void* result) { return result; }

int main(void) {
  pthread_t first, second;
  pthread_create(&first, NULL, left, NULL);
  pthread_create(&second, NULL, right, NULL);
  pthread_join(first, NULL);
  pthread_join(second, NULL);
  for (int count = 0; count < 2000; ++count) {
    pthread_create(&first, NULL, brief, NULL);
    pthread_join(first, NULL);
  }
  return 0;
}
