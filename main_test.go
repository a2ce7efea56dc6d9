package main

import (
	"os"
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

func TestOptIn(t *testing.T) {
	if os.Getenv("SKILLPM_TEST_OPTIN") == "" {
		t.Skip("these need other programs: see testdata/script/README.md")
	}
	testscript.Run(t, scripttest.Params("testdata/optin"))
}
