package main

import (
	"bytes"
	"compress/zlib"
	"errors"
	"strings"
	"testing"
)

func TestMedian(t *testing.T) {
	seconds := func(f figures) float64 { return f.seconds }
	samples := []figures{{seconds: 9}, {seconds: 1}, {seconds: 2}, {seconds: 4}}
	if odd, even := median(samples[:3], seconds), median(samples, seconds); odd != 2 || even != 3 {
		t.Errorf("got %v and %v, want 2 and 3", odd, even)
	}
}

func TestAMissIsAnError(t *testing.T) {
	var out strings.Builder
	r := &report{w: &out}
	r.atMost("requests", 5, 5)
	if err := r.finish(); err != nil {
		t.Fatal(err)
	}
	r.atLeast("speed-up", 1.5, 1.6)
	if err := r.finish(); err == nil || !strings.Contains(out.String(), "speed-up: **1.5 (at least 1.6): missed**") {
		t.Errorf("got %v after\n%s", err, &out)
	}
}

// Text that compressed too well would flatter whatever downloads the most.
func TestMarkdownCompressesLikeProse(t *testing.T) {
	text := newGenerator("test").markdown(14_000)
	var zipped bytes.Buffer
	w := zlib.NewWriter(&zipped)
	_, err := w.Write(text)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	if ratio := float64(zipped.Len()) / float64(len(text)); ratio < 0.28 || ratio > 0.42 {
		t.Errorf("it compresses to %.2f of its size", ratio)
	}
}
