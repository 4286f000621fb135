# shellcheck shell=bash
# Servers for a case, on loopback, which end with it. After harness.sh.

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

listens() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# serve PORT COMMAND...: sets SERVER to its process.
serve() {
    "${@:2}" >>"$CASE/servers.log" 2>&1 9>&- &
    SERVER=$!
    SERVERS+=" $SERVER"
    disown
    trap 'kill -KILL $SERVERS 2>/dev/null || :' EXIT
    eventually listens "$1"
}

needs_remote() {
    grep -q 'define WITH_REMOTE' "$BUILD_DIR/config.h" || skip 'clcc was configured with --disable-remote'
    needs python3
    unset "${!AWS_@}" "${!SSL_CERT_@}" CURL_CA_BUNDLE
    # For a busy machine. The cases about the deadline set their own.
    export CLCC_REMOTE_TIMEOUT=30s
}

# A certificate for 127.0.0.1, which is its own authority.
make_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -keyout "$1.key" -out "$1.pem" 2>/dev/null
}

TOKEN=t0ken-never-shown
PASSWORD='pa55/w@rd never-shown'

# Sets HTTP and HTTPS, and CLCC_REMOTE to a prefix that is open to all, with its files in $STORAGE.
# NGINX_MORE is more of the server's configuration.
start_nginx() {
    local nginx port tls_port home=$CASE/nginx
    needs_remote
    nginx=$(PATH=$PATH:/usr/sbin:${NGINX_FOLDER:-$BUILD_DIR/nginx/usr/sbin} command -v nginx) || skip 'nginx is not installed'
    needs openssl
    port=$(free_port) tls_port=$(free_port)
    mkdir -p "$home/files"
    make_certificate "$home/server"
    echo "ci:{PLAIN}$PASSWORD" >"$home/users"
    cat >"$home/nginx.conf" <<END
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    log_format brief '\$request_method \$status \$uri \$connection \$request_length \$bytes_sent';
    access_log access.log brief;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    server {
        listen 127.0.0.1:$port;
        listen 127.0.0.1:$tls_port ssl;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate server.pem;
        ssl_certificate_key server.key;
        root $home/files;
        dav_methods PUT;
        create_full_put_path on;
        client_max_body_size 256m;
        location /bearer/ { if (\$http_authorization != "Bearer $TOKEN") { return 401; } }
        location /basic/ { auth_basic clcc; auth_basic_user_file users; }
        location /403/ { return 403; }
        location /500/ { return 500; }
        location /moved/ { rewrite ^/moved/(.*) /open/\$1 redirect; }
        location /portal/ { return 200 '<html>Sign in</html>'; }
        location /read-only/ { alias $home/files/open/; dav_methods off; }
        location /small/ { client_max_body_size 100; }
        ${NGINX_MORE:-}
    }
}
END
    serve "$tls_port" "$nginx" -p "$home" -c nginx.conf
    HTTP=http://127.0.0.1:$port HTTPS=https://127.0.0.1:$tls_port
    STORAGE=$home/files/open ACCESS_LOG=$home/access.log CERTIFICATE=$home/server.pem
    export CLCC_REMOTE=$HTTP/open HTTPS STORAGE CERTIFICATE
}

# What nginx will not do: see tests/apps/bad_server.py. It serves nginx's files, and sets BAD.
start_bad_server() {
    local port
    port=$(free_port)
    serve "$port" python3 "$SOURCE_DIR/tests/apps/bad_server.py" "$port" "$STORAGE" "$ACCESS_LOG"
    export BAD=http://127.0.0.1:$port
}

has_logged() { [ "$(grep -c . "$ACCESS_LOG" || :)" -ge "$1" ]; }

# requests [COUNT METHOD STATUS]...: all that the servers have had since the last call.
requests() {
    eventually has_logged "$(xargs -n3 <<<"$*" | awk '{ sum += $1 } END { print sum + 0 }')"
    equal "$(cut -d' ' -f1,2 "$ACCESS_LOG" | sort | uniq -c | xargs)" "$*"
    : >"$ACCESS_LOG"
}

# From here on, both caches are empty.
new_machine() {
    local disk
    disk=$(mktemp -d "$CASE/machine.XXXXXX")
    export CLCC_DIR=$disk/cache XDG_CACHE_HOME=$disk/driver CUDA_CACHE_PATH=$disk/cuda
}

# publish ARGUMENT...: builds and pushes, and moves to a new machine.
publish() {
    CLCC_REMOTE=off clcc build -q "$@"
    clcc push -q
    [ -z "${ACCESS_LOG:-}" ] || { sleep 0.05 && : >"$ACCESS_LOG"; }
    new_machine
}

# falls_back REASON TEXT: on a new machine, k.cl is compiled, and gives 7, for that reason.
falls_back() {
    new_machine
    CLCC_TRACE=1 exits 0 timeout "$PATIENCE" probe k.cl
    equal "$(cat "$OUT")" '7 miss'
    reached compile 1
    holds "$ERR" ": $1: "
    holds "$ERR" "$2"
}

# object FILE: where the server keeps its entry.
object() { clcc key "$@" | sed -E "s|^(..)(.{30}).*|$STORAGE/v1/\\1/\\2.entry|"; }
