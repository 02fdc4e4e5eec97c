// SPDX-License-Identifier: MIT
/* Serves the GPU to one QEMU over the vfio-user protocol. */
#include <err.h>
#include <errno.h>
#include <linux/vfio.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "model.h"

enum command {
	VERSION = 1,
	DMA_MAP = 2,
	DMA_UNMAP = 3,
	DEVICE_INFO = 4,
	REGION_INFO = 5,
	IRQ_INFO = 7,
	SET_IRQS = 8,
	REGION_READ = 9,
	REGION_WRITE = 10,
	DEVICE_RESET = 13,
};

#define FLAG_REPLY 0x01
#define FLAG_NO_REPLY 0x10
#define FLAG_ERROR 0x20
#define MAX_DATA_BYTES 4096
#define CAPABILITIES "{\"capabilities\":{\"max_msg_fds\":1,\"max_data_xfer_size\":4096}}"
#define BUSY_POLL_MS 1

struct header {
	uint16_t id, command;
	uint32_t bytes, flags, error;
};

struct version {
	uint16_t major, minor;
	char json[sizeof(CAPABILITIES)];
};

struct dma_map {
	uint32_t argsz, flags;
	uint64_t offset, address, bytes;
};

struct dma_unmap {
	uint32_t argsz, flags;
	uint64_t address, bytes;
};

struct device_info {
	uint32_t argsz, flags, regions, irqs;
};

/* With the capability that lets QEMU map areas of the region, where an access costs no message. */
struct region_info {
	struct vfio_region_info info;
	struct vfio_info_cap_header capability;
	uint32_t nr_areas, reserved;
	struct vfio_region_sparse_mmap_area areas[1 + MAX_PLAIN_PAGES];
};

struct access {
	uint64_t offset;
	uint32_t region, bytes;
	uint8_t data[MAX_DATA_BYTES];
};

/* A request, which its handler turns into the reply. */
struct message {
	struct header header;
	union {
		struct version version;
		struct dma_map map;
		struct dma_unmap unmap;
		struct device_info device;
		struct region_info region;
		struct vfio_irq_info irq;
		struct access access;
	} body;
	int request_fd, reply_fd;
};

union fd_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static int bar0_fd, vram_fd;

static uint64_t region_bytes(uint32_t index)
{
	switch (index) {
	case VFIO_PCI_BAR0_REGION_INDEX:
		return BAR0_BYTES;
	case VFIO_PCI_BAR2_REGION_INDEX:
		return pci_bar2_bytes();
	case VFIO_PCI_CONFIG_REGION_INDEX:
		return CONFIG_BYTES;
	default:
		return 0;
	}
}

/* Handlers return the size of the reply's body, or a negative errno. */
static int get_region_info(struct message *m)
{
	struct region_info *region = &m->body.region;
	uint32_t index = region->info.index, room = region->info.argsz;
	size_t i;

	if (index >= VFIO_PCI_NUM_REGIONS)
		return -EINVAL;
	*region = (struct region_info){
		.info = { .argsz = sizeof(region->info), .index = index },
		.capability = { .id = VFIO_REGION_INFO_CAP_SPARSE_MMAP, .version = 1 },
		.nr_areas = 1 + platform->nr_plain_pages,
		.areas = { { .offset = GGTT_OFFSET, .size = BAR0_BYTES - GGTT_OFFSET } },
	};
	for (i = 0; i < platform->nr_plain_pages; i++)
		region->areas[1 + i] = (struct vfio_region_sparse_mmap_area){
			platform->plain_pages[i], GPU_PAGE_BYTES
		};
	region->info.size = region_bytes(index);
	if (region->info.size)
		region->info.flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
	if (index == VFIO_PCI_BAR2_REGION_INDEX && platform->vram_bytes) {
		region->info.flags |= VFIO_REGION_INFO_FLAG_MMAP;
		m->reply_fd = vram_fd;
	}
	if (index != VFIO_PCI_BAR0_REGION_INDEX)
		return sizeof(region->info);

	region->info.argsz = sizeof(*region);
	region->info.flags |= VFIO_REGION_INFO_FLAG_MMAP | VFIO_REGION_INFO_FLAG_CAPS;
	region->info.cap_offset = sizeof(region->info);
	m->reply_fd = bar0_fd;
	/* QEMU sees the larger argsz and asks again. */
	return room < sizeof(*region) ? sizeof(region->info) : sizeof(*region);
}

static int get_irq_info(struct vfio_irq_info *irq)
{
	/* QEMU warns about an error interrupt that is described but cannot be used. */
	if (irq->index == VFIO_PCI_ERR_IRQ_INDEX)
		return -EINVAL;
	irq->count = irq->index == VFIO_PCI_MSI_IRQ_INDEX;
	irq->flags = irq->count ? VFIO_IRQ_INFO_EVENTFD : 0;
	return sizeof(*irq);
}

static int set_irqs(struct message *m)
{
	/* struct vfio_irq_set has its index in the same place. */
	if (m->body.irq.index == VFIO_PCI_MSI_IRQ_INDEX) {
		interrupt_set_eventfd(m->request_fd);
		m->request_fd = -1;
	}
	return 0;
}

static int map_dma(const struct dma_map *map, int fd)
{
	/* Only RAM is both shared and writable, and the GPU needs nothing else. */
	if (fd < 0 || !(map->flags & VFIO_DMA_MAP_FLAG_WRITE))
		return 0;
	return memory_map(fd, map->offset, map->address, map->bytes);
}

/* Registers are dwords: a wider access is split, and a narrower write is merged. */
static void access_registers(struct access *access, bool write)
{
	uint32_t done, bytes, reg, skip, value;

	for (done = 0; done < access->bytes; done += bytes) {
		skip = (access->offset + done) % 4;
		reg = access->offset + done - skip;
		bytes = access->bytes - done < 4 - skip ? access->bytes - done : 4 - skip;
		value = write && bytes == 4 ? 0 : register_read(reg);
		if (write) {
			memcpy((uint8_t *)&value + skip, access->data + done, bytes);
			register_write(reg, value);
		} else {
			memcpy(access->data + done, (uint8_t *)&value + skip, bytes);
		}
	}
}

static void access_memory(struct access *access, uint8_t *region, bool write)
{
	if (write)
		memcpy(region + access->offset, access->data, access->bytes);
	else
		memcpy(access->data, region + access->offset, access->bytes);
}

static int access_region(struct access *access, bool write)
{
	uint64_t offset = access->offset, limit = region_bytes(access->region);
	uint32_t bytes = access->bytes;

	if (bytes > MAX_DATA_BYTES || offset > limit || bytes > limit - offset)
		return -EINVAL;

	if (access->region == VFIO_PCI_CONFIG_REGION_INDEX && write)
		pci_config_write(offset, access->data, bytes);
	else if (access->region == VFIO_PCI_CONFIG_REGION_INDEX)
		pci_config_read(offset, access->data, bytes);
	else if (access->region == VFIO_PCI_BAR2_REGION_INDEX && platform->vram_bytes)
		access_memory(access, memory_vram(), write);
	else if (access->region == VFIO_PCI_BAR2_REGION_INDEX)
		memset(access->data, 0, bytes);
	else if (offset < GGTT_OFFSET)
		access_registers(access, write);
	else
		access_memory(access, memory_bar0(), write);
	return (int)(offsetof(struct access, data) + (write ? 0 : bytes));
}

static void power_on(void)
{
	pci_reset();
	registers_power_on();
}

static int handle(struct message *m)
{
	switch (m->header.command) {
	case VERSION:
		memcpy(m->body.version.json, CAPABILITIES, sizeof(CAPABILITIES));
		return offsetof(struct version, json) + sizeof(CAPABILITIES);
	case DMA_MAP:
		return map_dma(&m->body.map, m->request_fd);
	case DMA_UNMAP:
		memory_unmap(m->body.unmap.address, m->body.unmap.bytes);
		return sizeof(m->body.unmap);
	case DEVICE_INFO:
		m->body.device = (struct device_info){
			.argsz = sizeof(m->body.device),
			.flags = VFIO_DEVICE_FLAGS_RESET | VFIO_DEVICE_FLAGS_PCI,
			.regions = VFIO_PCI_NUM_REGIONS,
			.irqs = VFIO_PCI_NUM_IRQS,
		};
		return sizeof(m->body.device);
	case REGION_INFO:
		return get_region_info(m);
	case IRQ_INFO:
		return get_irq_info(&m->body.irq);
	case SET_IRQS:
		return set_irqs(m);
	case REGION_READ:
	case REGION_WRITE:
		return access_region(&m->body.access, m->header.command == REGION_WRITE);
	case DEVICE_RESET:
		power_on();
		return 0;
	default:
		return -ENOTSUP;
	}
}

/* Returns false once QEMU has gone. */
static bool receive_request(int sock, struct message *m)
{
	struct iovec iov = { &m->header, sizeof(m->header) };
	union fd_space space;
	struct msghdr msg = {
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = &space,
		.msg_controllen = sizeof(space),
	};
	ssize_t bytes = recvmsg(sock, &msg, MSG_WAITALL);

	if (bytes < 0 && errno != ECONNRESET)
		err(1, "cannot receive from QEMU");
	if (bytes != sizeof(m->header))
		return false;
	m->request_fd = -1;
	m->reply_fd = -1;
	if (CMSG_FIRSTHDR(&msg))
		memcpy(&m->request_fd, CMSG_DATA(&space.header), sizeof(int));

	bytes = (ssize_t)m->header.bytes - (ssize_t)sizeof(m->header);
	if (bytes < 0 || (size_t)bytes > sizeof(m->body))
		errx(1, "QEMU sent a message of %u bytes", m->header.bytes);
	return !bytes || recv(sock, &m->body, bytes, MSG_WAITALL) == bytes;
}

static void send_reply(int sock, struct message *m, int result)
{
	struct iovec iov = { m, sizeof(m->header) + (result < 0 ? 0 : result) };
	struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };
	union fd_space space = { .bytes = { 0 } };

	m->header.bytes = iov.iov_len;
	m->header.flags = FLAG_REPLY | (result < 0 ? FLAG_ERROR : 0);
	m->header.error = result < 0 ? -result : 0;
	if (m->reply_fd >= 0) {
		space.header.cmsg_len = CMSG_LEN(sizeof(int));
		space.header.cmsg_level = SOL_SOCKET;
		space.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&space.header), &m->reply_fd, sizeof(int));
		msg.msg_control = &space;
		msg.msg_controllen = sizeof(space);
	}
	if (sendmsg(sock, &msg, MSG_NOSIGNAL) < 0 && errno != EPIPE && errno != ECONNRESET)
		err(1, "cannot reply to QEMU");
}

/* The socket gets its name once it listens, so a launcher only has to wait for the name. */
static int accept_qemu(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0), sock;
	size_t room = sizeof(address.sun_path);

	if ((size_t)snprintf(address.sun_path, room, "%s.new", path) >= room)
		errx(1, "the path %s is too long for a socket; set TMPDIR to a shorter one", path);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, 1) || rename(address.sun_path, path))
		err(1, "cannot listen at %s", path);
	sock = accept(listener, NULL, NULL);
	if (sock < 0)
		err(1, "cannot accept at %s", path);
	close(listener);
	return sock;
}

void vfio_user_serve(const char *socket_path)
{
	struct pollfd qemu = { .fd = accept_qemu(socket_path), .events = POLLIN };
	struct message m = { 0 };
	int result;

	bar0_fd = memory_init();
	if (platform->vram_bytes)
		vram_fd = memory_init_vram();
	power_on();
	for (;;) {
		if (units_advance() && !poll(&qemu, 1, BUSY_POLL_MS))
			continue;
		if (!receive_request(qemu.fd, &m))
			return;
		registers_restore_constants();
		units_advance();
		result = handle(&m);
		if (!(m.header.flags & FLAG_NO_REPLY))
			send_reply(qemu.fd, &m, result);
		if (m.request_fd >= 0)
			close(m.request_fd);
	}
}
