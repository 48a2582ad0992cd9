version: 2

sources:
  - name: web
    tables:
      - name: access_log
        description: >
          The web server's log, in Apache's combined format. The pattern takes plain, gzipped and rotated files.
          access.log.gz is synthetic, and is written by generate.mjs.
        meta: { external_location: logs/access.log*, format: lines }
