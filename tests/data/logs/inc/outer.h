#pragma once
#include "v.h"
