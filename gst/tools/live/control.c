/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "control.h"

#include "base/console.h"

#include <fcntl.h>
#include <gio/gunixsocketaddress.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

constexpr gsize MAX_MESSAGE_SIZE = 128 * 1024; /* bytes; a noise profile takes up to 80 KiB */
constexpr guint REQUEST_TIMEOUT_SECONDS = 5;
constexpr guint REPLY_TIMEOUT_SECONDS = 30;
/* The running process takes its lock just before it listens, so a client retries for that long. */
constexpr int CONNECT_ATTEMPT_COUNT = 20;
constexpr gulong CONNECT_INTERVAL_US = G_USEC_PER_SEC / 10;

struct SeControl {
  int lock_fd;
  GSocket *socket;
  GSource *source;
  const GVariantType *request_type;
  SeRequestHandler handler;
  gpointer data;
};

gchar *
se_get_runtime_path (const SeRole *role, const gchar *extension)
{
  return g_strconcat (g_get_user_runtime_dir (), "/specenhance/", role->name, extension, nullptr);
}

static gboolean
create_private_directory (const gchar *path, GError **error)
{
  struct stat status;
  if (g_mkdir_with_parents (path, 0700) < 0 || lstat (path, &status) < 0)
    return se_set_errno_error (error, path);
  return (S_ISDIR (status.st_mode) && status.st_uid == geteuid () && !(status.st_mode & 0077)) ||
         se_set_error (error, "%s must be a directory that you own, with mode 700.", path);
}

/* The kernel releases a flock when its process exits, so the other runtime files and any existing
 * virtual device are stale once the lock is acquired. */
static gboolean
acquire_lock (SeControl *self, const SeRole *role, GError **error)
{
  g_autofree gchar *path = se_get_runtime_path (role, ".lock"),
                   *directory = g_path_get_dirname (path);
  if (!create_private_directory (directory, error))
    return FALSE;
  self->lock_fd = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (self->lock_fd < 0)
    return se_set_errno_error (error, path);
  if (flock (self->lock_fd, LOCK_EX | LOCK_NB) == 0)
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_BUSY,
               "Another specenhance process already provides \"%s\".", role->description);
  return FALSE;
}

/* Returns an unconnected socket, and in `address` the address of the socket of `role`. */
static GSocket *
create_socket (const SeRole *role, GSocketAddress **address, GError **error)
{
  g_autofree gchar *path = se_get_runtime_path (role, ".socket");
  if (strlen (path) >= sizeof (struct sockaddr_un){}.sun_path) {
    se_set_error (error, "%s is too long for a socket. Set a shorter XDG_RUNTIME_DIR.", path);
    return nullptr;
  }
  *address = g_unix_socket_address_new (path);
  return g_socket_new (G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_SEQPACKET, G_SOCKET_PROTOCOL_DEFAULT,
                       error);
}

static gboolean
send_message (GSocket *socket, GVariant *message, GError **error)
{
  return g_socket_send (socket, g_variant_get_data (message), g_variant_get_size (message), nullptr,
                        error) >= 0;
}

static GVariant *
receive_message (GSocket *socket, const GVariantType *type, guint timeout_seconds, GError **error)
{
  gchar buffer[MAX_MESSAGE_SIZE];
  g_socket_set_timeout (socket, timeout_seconds);
  const gssize size = g_socket_receive (socket, buffer, MAX_MESSAGE_SIZE, nullptr, error);
  if (size < 0)
    return nullptr;
  g_autoptr (GBytes) bytes = g_bytes_new (buffer, size);
  g_autoptr (GVariant) message = g_variant_ref_sink (g_variant_new_from_bytes (type, bytes, FALSE));
  if (size > 0 && (gsize)size < MAX_MESSAGE_SIZE && g_variant_is_normal_form (message))
    return g_steal_pointer (&message);
  se_set_error (error, "The control message is missing, malformed or too long.");
  return nullptr;
}

static gboolean
on_connection (GSocket *socket, GIOCondition condition, gpointer data)
{
  const SeControl *self = data;
  g_autoptr (GSocket) client = g_socket_accept (socket, nullptr, nullptr);
  if (!client)
    return G_SOURCE_CONTINUE;
  g_autoptr (GError) error = nullptr;
  g_autoptr (GVariant) request =
      receive_message (client, self->request_type, REQUEST_TIMEOUT_SECONDS, &error);
  if (request)
    self->handler (request, self->data, &error);
  g_autoptr (GVariant) reply =
      g_variant_ref_sink (g_variant_new_bytestring (error ? error->message : ""));
  send_message (client, reply, nullptr);
  return G_SOURCE_CONTINUE;
}

static gboolean
bind_socket (SeControl *self, const SeRole *role, GError **error)
{
  g_autoptr (GSocketAddress) address = nullptr;
  self->socket = create_socket (role, &address, error);
  if (!self->socket)
    return FALSE;
  unlink (g_unix_socket_address_get_path (G_UNIX_SOCKET_ADDRESS (address)));
  /* Linux gives the file the mode that the socket has when it is bound. */
  fchmod (g_socket_get_fd (self->socket), 0600);
  g_socket_set_blocking (self->socket, FALSE);
  return g_socket_bind (self->socket, address, FALSE, error) &&
         g_socket_listen (self->socket, error);
}

SeControl *
se_control_listen (const SeRole *role, const GVariantType *request_type, SeRequestHandler handler,
                   gpointer data, GError **error)
{
  SeControl *self = g_new (SeControl, 1);
  *self =
      (SeControl){.lock_fd = -1, .request_type = request_type, .handler = handler, .data = data};
  if (!acquire_lock (self, role, error) || !bind_socket (self, role, error)) {
    se_control_free (self);
    return nullptr;
  }
  self->source = g_socket_create_source (self->socket, G_IO_IN, nullptr);
  g_source_set_callback (self->source, G_SOURCE_FUNC (on_connection), self, nullptr);
  g_source_attach (self->source, nullptr);
  return self;
}

void
se_control_free (SeControl *self)
{
  if (self->source)
    g_source_destroy (self->source);
  g_clear_pointer (&self->source, g_source_unref);
  g_clear_object (&self->socket);
  if (self->lock_fd >= 0)
    close (self->lock_fd);
  g_free (self);
}

static gboolean
connect_socket (GSocket *socket, GSocketAddress *address, GError **error)
{
  for (int attempt = 1; attempt < CONNECT_ATTEMPT_COUNT; attempt++) {
    if (g_socket_connect (socket, address, nullptr, nullptr))
      return TRUE;
    g_usleep (CONNECT_INTERVAL_US);
  }
  return g_socket_connect (socket, address, nullptr, error);
}

gboolean
se_control_send (const SeRole *role, GVariant *request, GError **error)
{
  g_autoptr (GSocketAddress) address = nullptr;
  g_autoptr (GSocket) socket = create_socket (role, &address, error);
  g_autoptr (GVariant) reply =
      socket && connect_socket (socket, address, error) && send_message (socket, request, error)
          ? receive_message (socket, G_VARIANT_TYPE_BYTESTRING, REPLY_TIMEOUT_SECONDS, error)
          : nullptr;
  if (!reply) {
    g_prefix_error (error,
                    "The request to the process that provides \"%s\" failed: ", role->description);
    return FALSE;
  }
  const gchar *message = g_variant_get_bytestring (reply);
  return !*message || se_set_error (error, "%s", message);
}
