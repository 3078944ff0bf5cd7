package io.gyre.benchmarks.contenders;

import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** One nginx worker, as a child of the contender's JVM. */
record NginxServers(Setup setup) implements Servers {
    private String config(int port) {
        return """
            daemon off;
            master_process off;
            pid pid;
            events { worker_connections 4096; }
            http {
                access_log off;
                client_body_temp_path temp;
                proxy_temp_path temp;
                fastcgi_temp_path temp;
                uwsgi_temp_path temp;
                scgi_temp_path temp;
                keepalive_requests 2000000000;
                upstream back { server 127.0.0.1:%d; keepalive 256; keepalive_requests 2000000000; }
                server {
                    listen 127.0.0.1:%d;
                    location / {
                        proxy_pass http://back;
                        proxy_http_version 1.1;
                        proxy_set_header Connection "";
                        proxy_set_header Host $http_host;
                        proxy_set_header Forwarded 'for=$remote_addr;host="$http_host";proto=http';
                        proxy_set_header X-Forwarded-For $remote_addr;
                        proxy_set_header X-Forwarded-Proto http;
                        proxy_set_header X-Forwarded-Host $http_host;
                    }
                }
            }
            """.formatted(setup.upstreamPort(), port);
    }

    @Override
    public int bind(Service service) throws IOException, InterruptedException {
        if (service != Service.HTTP_GATEWAY) {
            throw new IllegalArgumentException("nginx does not serve " + service);
        }
        int port;
        try (var free = new ServerSocket(0)) {
            port = free.getLocalPort();
        }
        Path folder = Files.createTempDirectory(setup.folder(), "nginx");
        Files.writeString(folder.resolve("nginx.conf"), config(port));
        Process nginx = new ProcessBuilder("sh", "-c", "PATH=$PATH:/usr/sbin exec nginx -e stderr -p . -c nginx.conf")
                .directory(folder.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        // It writes this file once it listens.
        while (!Files.exists(folder.resolve("pid"))) {
            if (nginx.waitFor(10, TimeUnit.MILLISECONDS)) {
                throw new IOException("nginx has ended; on Debian, install nginx-light");
            }
        }
        return port;
    }
}
