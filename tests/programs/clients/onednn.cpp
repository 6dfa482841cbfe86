// c++ -O2 onednn.cpp -ldnnl   (builds with oneDNN 2.x and 3.x)
#include <cstdio>
#include <cstring>
#include <dnnl.hpp>
using namespace dnnl;
int main()
{
    engine e(engine::kind::cpu, 0);
    stream s(e);
    memory::desc md({256, 256}, memory::data_type::f32, memory::format_tag::ab);
    memory a(md, e), b(md, e), c(md, e);
    std::memset(a.get_data_handle(), 0, md.get_size());
    std::memset(b.get_data_handle(), 0, md.get_size());
#if DNNL_VERSION_MAJOR >= 3
    matmul mm(matmul::primitive_desc(e, md, md, md));
#else
    matmul mm(matmul::primitive_desc(matmul::desc(md, md, md), e));
#endif
    for (int i = 0; i < 10; i++)
        mm.execute(s, {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}});
    s.wait();
    std::puts("ok");
}
