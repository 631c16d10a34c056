// Has more threads at once than pmusim follows.
#include <pthread.h>
#include <unistd.h>

static void* wait_for_ever(void* result) {
  pause();
  return result;
}

int main(void) {
  pthread_t thread;
  for (int count = 0; count < 1024; ++count) pthread_create(&thread, NULL, wait_for_ever, NULL);
  sleep(60);
  return 0;
}
