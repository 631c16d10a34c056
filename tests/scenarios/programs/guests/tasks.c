// Does what its first argument names with threads and execve. The rest are a command to run.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static sem_t named;

static void spin(void) {
  for (volatile int round = 0; round < 200000; ++round) continue;
}

static void* spin_when_named(void* unused) {
  sem_wait(&named);
  spin();
  return unused;
}

static void* run(void* command) {
  execv(*(char**)command, command);
  return NULL;
}

int main(int count, char** words) {
  pthread_t thread;
  if (strcmp(words[1], "names") == 0) {
    sem_init(&named, 0, 0);
    prctl(PR_SET_NAME, "boss");
    pthread_create(&thread, NULL, spin_when_named, NULL);
    pthread_setname_np(thread, "worker");
    spin();
    usleep(200000);
    sem_post(&named);
    return pthread_join(thread, NULL);
  }
  if (strcmp(words[1], "thread") == 0) {
    pthread_create(&thread, NULL, run, words + 2);
    pthread_join(thread, NULL);
  }
  if (strcmp(words[1], "descriptor") == 0) fexecve(open(words[2], O_CLOEXEC), words + 2, environ);
  if (strcmp(words[1], "self") == 0) execl("/proc/self/exe", "again", "thread", words[2], NULL);
  if (strcmp(words[1], "fault") == 0) return syscall(SYS_execve, words[2], 8, 0) != -1;
  if (strcmp(words[1], "pmu") == 0) syscall(SYS_perf_event_open, 0, 0, -1, -1, 0);
  return count;
}
