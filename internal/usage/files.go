package usage

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Limits on a log, after decompression. A line with images can reach tens of
// megabytes.
const (
	maxLineBytes = 128 << 20
	maxLogBytes  = 32 << 30
)

// findLogs lists the logs of both agents, those of subagents and archived
// sessions included. A folder that cannot be listed is a log with a problem.
func (s *search) findLogs() (logs []*log) {
	visited := map[string]bool{}
	var walk func(agent manifest.Agent, dir string)
	walk = func(agent manifest.Agent, dir string) {
		if dir = paths.Real(dir); visited[dir] {
			return
		}
		visited[dir] = true
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			logs = append(logs, s.newLog(agent, dir))
		}
		for _, entry := range entries {
			file := filepath.Join(dir, entry.Name())
			switch info, err := os.Stat(file); {
			case err == nil && info.IsDir():
				walk(agent, file)
			case isLog(entry.Name()) && (err != nil || !info.ModTime().Before(s.Since)):
				logs = append(logs, s.newLog(agent, file))
			}
		}
	}
	if s.ClaudeHome != "" {
		walk(Claude, filepath.Join(s.ClaudeHome, "projects"))
	}
	if s.CodexHome != "" {
		walk(Codex, filepath.Join(s.CodexHome, "sessions"))
		walk(Codex, filepath.Join(s.CodexHome, "archived_sessions"))
	}
	return logs
}

// isLog also accepts names in forms that cannot be read, so that they are reported.
func isLog(name string) bool {
	return strings.Contains(name, ".jsonl") || strings.HasPrefix(name, "rollout-")
}

// read reads the whole log, and records any failure as its problem.
func (l *log) read(ctx context.Context) {
	if err := l.readFile(ctx); err != nil {
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err
		}
		l.lose(err.Error())
	}
	if l.place == unplaced && l.unknowns > 0 {
		l.line = 0
		l.lose("its format is unknown")
	}
}

func (l *log) readFile(ctx context.Context) error {
	if info, err := os.Stat(l.file); err == nil && !info.Mode().IsRegular() {
		return errors.New("it cannot be read as a file or listed as a folder")
	}
	f, err := os.Open(l.file)
	if err != nil {
		return err
	}
	defer f.Close()
	var text io.Reader = f
	switch filepath.Ext(l.file) {
	case ".gz":
		if text, err = gzip.NewReader(f); err != nil {
			return err
		}
	case ".zst":
		decoder, err := zstd.NewReader(f, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxLineBytes))
		if err != nil {
			return err
		}
		defer decoder.Close()
		text = decoder
	}
	return l.readLines(ctx, bufio.NewReaderSize(text, 128<<10))
}

func (l *log) readLines(ctx context.Context, in *bufio.Reader) error {
	var start []byte // of a line that is longer than the buffer
	var total int64
	for l.line = 1; ctx.Err() == nil; {
		line, err := in.ReadSlice('\n')
		if total += int64(len(line)); total > maxLogBytes {
			return fmt.Errorf("the log is over the limit of %d GiB", maxLogBytes>>30)
		}
		if len(start)+len(line) > maxLineBytes {
			return fmt.Errorf("the line is over the limit of %d MiB", maxLineBytes>>20)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			start = append(start, line...)
			continue
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(start) > 0 {
			line = append(start, line...)
			start = line[:0]
		}
		l.readLine(line)
		if errors.Is(err, io.EOF) {
			break
		}
		l.line++
	}
	return ctx.Err()
}
