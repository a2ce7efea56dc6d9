package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/scripttest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"skillpm":          main,
		scripttest.SSHName: scripttest.SSH,
	})
}

func TestScript(t *testing.T) {
	testscript.Run(t, scripttest.Params("testdata/script"))
}
