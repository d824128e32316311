// ENet's side of the UDP benchmark: a server and a client in one process, so that both read one clock.
// Arguments: the number of messages, the milliseconds between them, and their size.
// The program prints the server's port, reads the relay's port, and prints each message's delay in milliseconds.
#include <enet/enet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CONNECT_MS = 20000 };

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void require(int condition, const char *failure) {
  if (condition) return;
  fputs(failure, stderr);
  fputc('\n', stderr);
  exit(1);
}

// ENet resends only while it is being serviced, so this function waits for one millisecond at most.
static void wait_for_packets(const ENetHost *server, const ENetHost *client) {
  struct pollfd sockets[] = {{server->socket, POLLIN, 0}, {client->socket, POLLIN, 0}};
  poll(sockets, 2, 1);
}

static void send_numbered(ENetPeer *peer, long number, size_t size) {
  ENetPacket *packet = enet_packet_create(NULL, size, ENET_PACKET_FLAG_RELIABLE);
  for (size_t at = 0; at < size; at++) packet->data[at] = (enet_uint8)(at < 4 ? number >> (8 * at) : 0);
  require(enet_peer_send(peer, 0, packet) == 0, "ENet could not send");
  enet_host_flush(peer->host);
}

static long number_in(const ENetPacket *packet) {
  long number = 0;
  for (size_t at = 0; at < 4; at++) number |= (long)packet->data[at] << (8 * at);
  return number;
}

int main(int argc, char **argv) {
  require(argc == 4 && enet_initialize() == 0, "usage: enet-driver COUNT PERIOD_MS SIZE");
  const long count = strtol(argv[1], NULL, 10);
  const double period = strtod(argv[2], NULL);
  const size_t size = strtoul(argv[3], NULL, 10);
  ENetAddress address = {0, 0};
  enet_address_set_host_ip(&address, "127.0.0.1");
  ENetHost *server = enet_host_create(&address, 1, 1, 0, 0);
  ENetHost *client = enet_host_create(NULL, 1, 1, 0, 0);
  double *sent_at = calloc((size_t)count, sizeof *sent_at);
  require(server != NULL && client != NULL && sent_at != NULL, "ENet could not start");

  char line[16];
  printf("%d\n", server->address.port);
  require(fflush(stdout) == 0 && fgets(line, sizeof line, stdin) != NULL, "could not read the relay's port");
  address.port = (enet_uint16)strtol(line, NULL, 10);
  ENetPeer *peer = enet_host_connect(client, &address, 1, 0);

  const double give_up_at = now_ms() + CONNECT_MS;
  double start = 0;
  int connected_ends = 0;
  for (long sent = 0, received = 0; received < count; wait_for_packets(server, client)) {
    require(connected_ends == 2 || now_ms() < give_up_at, "ENet could not connect");
    if (connected_ends == 2 && sent < count && now_ms() >= start + (double)sent * period) {
      sent_at[sent] = now_ms();
      send_numbered(peer, sent++, size);
    }
    ENetEvent event;
    while (enet_host_service(client, &event, 0) > 0 || enet_host_service(server, &event, 0) > 0) {
      require(event.type != ENET_EVENT_TYPE_DISCONNECT, "ENet lost its connection");
      if (event.type == ENET_EVENT_TYPE_CONNECT) {
        connected_ends++;
        start = now_ms();
      } else {
        require(number_in(event.packet) == received, "ENet delivered out of order");
        printf("%.3f\n", now_ms() - sent_at[received++]);
        enet_packet_destroy(event.packet);
      }
    }
  }
  free(sent_at);
  return 0;
}
